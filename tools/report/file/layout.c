/* SPDX-License-Identifier: MIT */
#include "layout.h"

#include <string.h>

enum {
    MAX_ARRAYS = 10,
    OWN_STRIDE = UINT16_MAX, /* the items have no one size, so the stored stride stays */
};

struct layout {
    uint16_t fixed_size;
    struct array_layout {
        uint16_t at; /* where the record has its struct pp_array; 0 ends the list */
        uint16_t stride;
    } arrays[MAX_ARRAYS + 1];
};

/* clang-format off */
#define SIZE(name) sizeof(struct pp_##name##_record)
#define ARRAY(name, field, stride) {offsetof(struct pp_##name##_record, field), stride}

static const struct layout layouts[PP_SECTION_TYPES] = {
    [PP_SECTION_PROCESS] = {SIZE(process), {
        ARRAY(process, metrics, sizeof(struct pp_metric)),
        ARRAY(process, incidents, sizeof(struct pp_incident_count))}},
    [PP_SECTION_WARNING] = {SIZE(warning), {ARRAY(warning, text, 1),
        ARRAY(warning, region, 1)}},
    [PP_SECTION_MODULE] = {SIZE(module), {
        ARRAY(module, build_id, 1),
        ARRAY(module, path, 1),
        ARRAY(module, exports, 1)}},
    [PP_SECTION_REGION] = {SIZE(region), {
        ARRAY(region, name, 1),
        ARRAY(region, budgets, sizeof(uint64_t)),
        ARRAY(region, rates, sizeof(struct pp_rate)),
        ARRAY(region, test_case, 1),
        ARRAY(region, variants, sizeof(struct pp_variant)),
        ARRAY(region, incidents, sizeof(uint64_t))}},
    [PP_SECTION_STACK] = {SIZE(stack), {ARRAY(stack, frames, sizeof(pp_code))}},
    [PP_SECTION_ROW] = {SIZE(row), {
        ARRAY(row, metrics, sizeof(struct pp_metric_figures)),
        ARRAY(row, parts, sizeof(struct pp_part_total)),
        ARRAY(row, recent_intervals, sizeof(uint64_t))}},
    [PP_SECTION_HISTOGRAM] = {SIZE(histogram), {
        ARRAY(histogram, blocks, sizeof(struct pp_histogram_block))}},
    [PP_SECTION_CALLER] = {.fixed_size = SIZE(caller)},
    [PP_SECTION_PEAK] = {SIZE(peak), {
        ARRAY(peak, values, sizeof(uint64_t)),
        ARRAY(peak, evidence, sizeof(struct pp_evidence)),
        ARRAY(peak, tags, 1),
        ARRAY(peak, parts, sizeof(struct pp_part)),
        ARRAY(peak, visits, sizeof(struct pp_visit)),
        ARRAY(peak, nodes, sizeof(struct pp_path_node)),
        ARRAY(peak, file, 1),
        ARRAY(peak, stretches, sizeof(struct pp_stretch_runs)),
        ARRAY(peak, lines, sizeof(struct pp_line))}},
    [PP_SECTION_STRETCHES] = {SIZE(stretches), {
        ARRAY(stretches, stretches, sizeof(struct pp_stretch)),
        ARRAY(stretches, steps, sizeof(struct pp_stretch_step))}},
    [PP_SECTION_RUNS] = {SIZE(runs), {ARRAY(runs, totals, sizeof(struct pp_stretch_totals))}},
    [PP_SECTION_LINES] = {SIZE(lines), {ARRAY(lines, lines, sizeof(struct pp_line))}},
    [PP_SECTION_LOG] = {SIZE(log), {
        ARRAY(log, entries, sizeof(struct pp_log_entry)),
        ARRAY(log, values, OWN_STRIDE),
        ARRAY(log, tags, OWN_STRIDE)}},
    [PP_SECTION_TREE] = {SIZE(tree), {ARRAY(tree, nodes, sizeof(struct pp_tree_node))}},
    [PP_SECTION_SYMBOL] = {SIZE(symbol), {
        ARRAY(symbol, function, 1),
        ARRAY(symbol, file, 1),
        ARRAY(symbol, frames, sizeof(pp_code))}},
    [PP_SECTION_ORIGIN] = {.fixed_size = SIZE(origin)},
    [PP_SECTION_CANDIDATE] = {.fixed_size = SIZE(candidate)},
    [PP_SECTION_OWNER] = {.fixed_size = SIZE(owner)},
    [PP_SECTION_THREAD] = {.fixed_size = SIZE(thread)},
    [PP_SECTION_HAZARD] = {SIZE(hazard), {
        ARRAY(hazard, name, 1),
        ARRAY(hazard, frames, sizeof(pp_code))}},
    [PP_SECTION_WAIT] = {SIZE(wait), {
        ARRAY(wait, syscall, 1),
        ARRAY(wait, file, 1),
        ARRAY(wait, frames, sizeof(pp_code)),
        ARRAY(wait, other_thread, 1),
        ARRAY(wait, other_syscall, 1),
        ARRAY(wait, other_frames, sizeof(pp_code))}},
    [PP_SECTION_MERGE] = {.fixed_size = SIZE(merge)},
};
/* clang-format on */

bool layout_is_known(unsigned type)
{
    return type < PP_SECTION_TYPES && layouts[type].fixed_size;
}

void *record_new(enum pp_section_type type)
{
    uint16_t size = layout_is_known(type) ? layouts[type].fixed_size : sizeof(struct pp_section);
    struct pp_section *section = g_malloc0(size);
    *section = (struct pp_section){.type = (uint16_t)type, .fixed_size = size, .size = size};
    return section;
}

void *record_add(void *record, struct pp_array *array, const void *items, size_t stride,
                 size_t count)
{
    struct pp_section *section = record;
    size_t start = section->size;
    size_t size = start;
    *array = pp_array_append(&size, stride, count);
    section->size = (uint32_t)size;
    char *bytes = g_realloc(record, size);
    memset(bytes + start, 0, size - start);
    if (items)
        memcpy(bytes + start, items, stride * count);
    return bytes;
}

struct pp_histogram_record *histogram_record_new(uint32_t row, const uint64_t counts[PP_BUCKETS])
{
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(struct pp_histogram_block));
    for (size_t first = 0; first < PP_BUCKETS; first += PP_BLOCK_BUCKETS) {
        uint64_t all = 0;
        for (size_t i = 0; i < PP_BLOCK_BUCKETS; i++)
            all |= counts[first + i];
        for (uint16_t shift = 0; shift < 64 && all >> shift; shift += 32) {
            struct pp_histogram_block block = {.first = (uint16_t)first, .shift = shift};
            for (size_t i = 0; i < PP_BLOCK_BUCKETS; i++)
                block.counts[i] = (uint32_t)(counts[first + i] >> shift);
            g_array_append_val(blocks, block);
        }
    }
    struct pp_histogram_record *record = record_new(PP_SECTION_HISTOGRAM);
    record->row = row;
    return ADD_ITEMS(record, blocks, (const struct pp_histogram_block *)blocks->data, blocks->len);
}

static struct pp_array *array_of(void *record, const struct array_layout *layout)
{
    return (struct pp_array *)((char *)record + layout->at);
}

static bool lies_within(const struct pp_array *array, const struct pp_section *stored)
{
    return array->offset % 8 == 0 && array->offset >= stored->fixed_size &&
           array->offset + (uint64_t)array->stride * array->count <= stored->size;
}

/* Adds the items that `record` still describes as they lie in `stored`. */
static void *copy_items(void *record, const struct array_layout *layout, const void *stored)
{
    struct pp_array from = *array_of(record, layout);
    size_t stride = layout->stride == OWN_STRIDE ? from.stride : layout->stride;
    const char *items = from.count ? (const char *)stored + from.offset : NULL;
    bool as_stored = stride == from.stride;
    char *bytes =
        record_add(record, array_of(record, layout), as_stored ? items : NULL, stride, from.count);
    char *into = bytes + array_of(bytes, layout)->offset;
    for (size_t i = 0; !as_stored && i < from.count; i++)
        memcpy(into + i * stride, items + i * from.stride, MIN(stride, from.stride));
    return bytes;
}

void *layout_conform(struct pp_section *stored, enum pp_section_type type, uint64_t largest)
{
    g_autofree struct pp_section *from = stored;
    const struct layout *layout = &layouts[type];
    if (from->fixed_size < sizeof(*from) || from->fixed_size > from->size)
        return NULL;
    g_autofree struct pp_section *record = record_new(type);
    record->id = from->id;
    memcpy(record + 1, from + 1, MIN(from->fixed_size, layout->fixed_size) - sizeof(*from));
    uint64_t size = layout->fixed_size;
    for (const struct array_layout *each = layout->arrays; each->at; each++) {
        const struct pp_array *array = array_of(record, each);
        if (array->count && !lies_within(array, from))
            return NULL;
        size +=
            (uint64_t)array->count * (each->stride == OWN_STRIDE ? array->stride : each->stride);
        if (size > largest)
            return NULL;
        record = copy_items(record, each, from);
    }
    return g_steal_pointer(&record);
}

struct pp_peak_record *layout_without_tree(const struct pp_peak_record *peak)
{
    const struct layout *layout = &layouts[PP_SECTION_PEAK];
    struct pp_peak_record *bare = g_memdup2(peak, layout->fixed_size);
    bare->section.size = layout->fixed_size;
    bare->nodes.count = bare->stretches.count = bare->lines.count = 0;
    for (const struct array_layout *each = layout->arrays; each->at; each++)
        bare = copy_items(bare, each, peak);
    return bare;
}
