/* SPDX-License-Identifier: MIT */
/* From the runs of stretches to the costs of lines. A merged capture has the latter already. */
#include <string.h>

#include "reading.h"
#include "tools/report/model/line_costs.h"
#include "tools/report/util/hashing.h"
#include "tools/report/util/intern.h"

struct instruction {
    pp_code code;
    const struct location *place;
    const struct stack *frames;
    /* While one table is made. Stretches overlap, so an instruction's runs are a sum. */
    struct line_cost *line;
    uint64_t runs;
    uint64_t left_out_runs;
};

struct stretch {
    struct pp_stretch head;
    struct instruction **instructions; /* for each step; NULL until it has run */
    struct pp_stretch_step steps[];
};

struct counted {
    uint64_t stretch;
    struct pp_stretch_totals totals;
};

struct stretches {
    GHashTable *by_number;    /* struct stretch */
    GHashTable *instructions; /* by code */
    GHashTable *of_regions;   /* a GArray of struct counted, by struct region */
    uint64_t divisor;
};

static void stretch_free(void *stretch)
{
    g_free(((struct stretch *)stretch)->instructions);
    g_free(stretch);
}

struct stretches *stretches_new(void)
{
    struct stretches *stretches = g_new(struct stretches, 1);
    *stretches = (struct stretches){
        table_by_id(stretch_free), g_hash_table_new_full(hash_word, g_int64_equal, g_free, NULL),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref), 1};
    return stretches;
}

void stretches_free(struct stretches *stretches)
{
    g_hash_table_unref(stretches->by_number);
    g_hash_table_unref(stretches->instructions);
    g_hash_table_unref(stretches->of_regions);
    g_free(stretches);
}

bool read_stretches(struct reading *reading, const void *section)
{
    const struct pp_stretches_record *record = section;
    const struct pp_stretch *head = PP_ITEMS(record, stretches);
    const struct pp_stretch_step *steps = PP_ITEMS(record, steps);
    reading->stretches->divisor = MAX(record->divisor, 1);
    for (size_t left = record->stretches.count, used = 0; left--; used += head++->step_count) {
        if (head->step_count > record->steps.count - used)
            return false;
        size_t size = head->step_count * sizeof(*steps);
        if (!reading_charge(reading, ITEM_OVERHEAD + 2 * size))
            break;
        struct stretch *stretch = g_malloc(sizeof(*stretch) + size);
        *stretch = (struct stretch){.head = *head};
        memcpy(stretch->steps, steps + used, size);
        g_hash_table_insert(reading->stretches->by_number, GUINT_TO_POINTER(head->number), stretch);
    }
    return true;
}

static struct instruction *instruction_at(struct reading *reading, pp_code code, pp_code function)
{
    struct instruction *instruction = g_hash_table_lookup(reading->stretches->instructions, &code);
    if (!instruction) {
        reading_charge(reading, 3 * (uint64_t)ITEM_OVERHEAD);
        instruction = g_new0(struct instruction, 1);
        instruction->code = code;
        instruction->place = resolver_instruction(reading->resolver, code, function);
        instruction->frames = location_frames(instruction->place);
        g_hash_table_add(reading->stretches->instructions, instruction);
    }
    return instruction;
}

static void add_stretch(struct reading *reading, const struct counted *counted, GHashTable *lines,
                        GPtrArray *touched)
{
    struct stretch *stretch = BY_ID(reading->stretches->by_number, (uint32_t)counted->stretch);
    if (!stretch || !reading_charge(reading, stretch->head.step_count))
        return;
    if (!stretch->instructions) {
        stretch->instructions = g_new(struct instruction *, stretch->head.step_count);
        for (size_t i = 0; i < stretch->head.step_count; i++)
            stretch->instructions[i] = instruction_at(
                reading, stretch->head.start + stretch->steps[i].offset, stretch->head.function);
    }
    for (size_t i = 0; i < stretch->head.step_count; i++) {
        struct instruction *instruction = stretch->instructions[i];
        if (!instruction->line) {
            instruction->line = line_costs_at(lines, instruction->frames, instruction->place);
            g_ptr_array_add(touched, instruction);
        }
        struct line_cost *line = instruction->line;
        line->cost += counted->totals.runs * stretch->steps[i].price;
        line->left_out_cost += counted->totals.left_out_runs * stretch->steps[i].price;
        if (!stretch->steps[i].begins)
            continue;
        instruction->runs += counted->totals.runs;
        instruction->left_out_runs += counted->totals.left_out_runs;
        line->iterations = MAX(line->iterations, counted->totals.iterations);
    }
}

static gboolean costs_nothing(void *frames, void *line, void *unused)
{
    (void)frames, (void)unused;
    return (int64_t)((const struct line_cost *)line)->cost <= 0;
}

/* Rounding the running sum, not each line, makes the lines add up. */
static void convert_to_units(GHashTable *lines, uint64_t divisor)
{
    g_autoptr(GPtrArray) list = line_costs_list(lines);
    uint64_t rest = 0;
    FOR_EACH (struct line_cost, line, list) {
        uint64_t kept = less(line->cost, line->left_out_cost) / divisor;
        rest += line->cost;
        line->cost = rest / divisor;
        line->left_out_cost = line->left_out_cost ? less(line->cost, kept) : 0;
        rest %= divisor;
    }
}

static GHashTable *lines_of(struct reading *reading, const GArray *counted)
{
    GHashTable *lines = line_costs_new();
    g_autoptr(GPtrArray) touched = g_ptr_array_new();
    for (guint i = 0; i < counted->len; i++)
        add_stretch(reading, &g_array_index(counted, struct counted, i), lines, touched);
    FOR_EACH (struct instruction, instruction, touched) {
        struct line_cost *line = g_steal_pointer(&instruction->line);
        uint64_t kept = MAX(less(line->runs, line->left_out_runs),
                            less(instruction->runs, instruction->left_out_runs));
        line->runs = MAX(line->runs, instruction->runs);
        line->left_out_runs = line->runs - kept;
        instruction->runs = instruction->left_out_runs = 0;
    }
    g_hash_table_foreach_remove(lines, costs_nothing, NULL);
    if (reading->stretches->divisor > 1)
        convert_to_units(lines, reading->stretches->divisor);
    reading_charge(reading, (uint64_t)g_hash_table_size(lines) * ITEM_OVERHEAD);
    return lines;
}

static void add_stored(struct reading *reading, GHashTable **lines, const struct pp_line *stored,
                       size_t count)
{
    if (!count || !reading_charge(reading, count * ITEM_OVERHEAD))
        return;
    g_autoptr(GHashTable) table = line_costs_new();
    for (; count--; stored++) {
        const struct location *place = resolver_location(reading->resolver, stored->place);
        const struct stack *frames = location_frames(place);
        *line_costs_at(table, frames, place) = (struct line_cost){frames,
                                                                  place,
                                                                  stored->cost,
                                                                  stored->runs,
                                                                  stored->left_out_cost,
                                                                  stored->left_out_runs,
                                                                  stored->iterations};
    }
    if (*lines)
        line_costs_add(lines, table);
    else
        *lines = g_steal_pointer(&table);
}

/* A signal in a stub or a thread switch in the loader can part the two counts by a little. */
static void make_add_up(GHashTable *lines, uint64_t cost)
{
    uint64_t sum = 0;
    FOR_EACH_VALUE (const struct line_cost, line, lines)
        sum += line->cost;
    if (sum < cost) {
        const struct location *nowhere = intern_location(NULL, 0, intern("[unattributed]"));
        line_costs_at(lines, location_frames(nowhere), nowhere)->cost += cost - sum;
    }
    g_autoptr(GPtrArray) list = line_costs_list(sum > cost ? lines : NULL);
    for (int with_file = 0; with_file < 2; with_file++) {
        for (guint i = list->len; i-- && sum > cost;) {
            struct line_cost *line = list->pdata[i];
            uint64_t part =
                with_file || !line->frames->frames[0].file ? MIN(line->cost, sum - cost) : 0;
            line->cost -= part;
            sum -= part;
        }
    }
}

GHashTable *read_peak_lines(struct reading *reading, const struct pp_peak_record *record,
                            uint64_t cost)
{
    GHashTable *lines = NULL;
    add_stored(reading, &lines, PP_ITEMS(record, lines), record->lines.count);
    if (lines || !record->stretches.count)
        return lines;
    const struct pp_stretch_runs *stored = PP_ITEMS(record, stretches);
    g_autoptr(GArray) counted = g_array_new(false, false, sizeof(struct counted));
    for (size_t i = 0; i < record->stretches.count; i++)
        g_array_append_vals(counted, &(struct counted){stored[i].stretch, {.runs = stored[i].runs}},
                            1);
    lines = lines_of(reading, counted);
    make_add_up(lines, cost);
    return lines;
}

bool read_runs(struct reading *reading, const void *section)
{
    const struct pp_runs_record *record = section;
    struct region *region = BY_ID(reading->regions, record->region);
    if (!region || record->epoch != reading->process->epoch ||
        !reading_charge(reading, 2 * (uint64_t)record->section.size))
        return true;
    GArray *counted = g_hash_table_lookup(reading->stretches->of_regions, region);
    if (!counted)
        g_hash_table_insert(reading->stretches->of_regions, region,
                            counted = g_array_new(false, false, sizeof(struct counted)));
    const struct pp_stretch_totals *totals = PP_ITEMS(record, totals);
    for (size_t i = 0; i < record->totals.count; i++)
        if (totals[i].runs)
            g_array_append_vals(counted, &(struct counted){record->first + i, totals[i]}, 1);
    return true;
}

bool read_lines(struct reading *reading, const void *section)
{
    const struct pp_lines_record *record = section;
    struct region *region = BY_ID(reading->regions, record->region);
    if (region) {
        add_stored(reading, &region->lines, PP_ITEMS(record, lines), record->lines.count);
        region->lined_iterations += record->typical_iterations;
    }
    return region != NULL;
}

void read_region_lines(struct reading *reading)
{
    FOR_EACH (struct region, region, reading->capture->regions) {
        const GArray *counted = g_hash_table_lookup(reading->stretches->of_regions, region);
        if (!counted || !region->sites || region->lines)
            continue;
        region->lines = lines_of(reading, counted);
        region->lined_iterations = less(region->sites->calls, region->sites->left_out_calls);
    }
}
