/* SPDX-License-Identifier: MIT */
#include "annotation.h"

#include <string.h>

#include "blame.h"
#include "own_code.h"
#include "tools/report/model/line_costs.h"
#include "tools/report/symbols/resolver.h"

struct annotating {
    GPtrArray *files;
    GHashTable *by_path;
    GHashTable *by_line;  /* by key_of() */
    GHashTable *open;     /* the lines whose call is being added, which recursion must not add to */
    GPtrArray *opened;    /* the same, in order */
    GHashTable *by_frame; /* by its address in an interned stack: a tree has each many times */
    GHashTable *calls;    /* their frames, by location */
    const struct profile *profile;
    bool is_subject;
};

static void line_free(void *line)
{
    g_ptr_array_unref(((struct annotated_line *)line)->functions);
    g_free(line);
}

static void file_free(void *file)
{
    g_ptr_array_unref(((struct annotated_file *)file)->lines);
    g_free(file);
}

static const struct stack *key_of(const struct frame *frame)
{
    return intern_stack(&(struct frame){"", frame->file, frame->line}, 1);
}

static struct annotated_file *file_of(struct annotating *state, const struct frame *frame,
                                      const struct location *place)
{
    struct annotated_file *file = g_hash_table_lookup(state->by_path, frame->file);
    if (!file) {
        file = g_new(struct annotated_file, 1);
        *file = (struct annotated_file){frame->file, place,
                                        .lines = g_ptr_array_new_with_free_func(line_free)};
        g_ptr_array_add(state->files, file);
        g_hash_table_insert(state->by_path, (void *)frame->file, file);
    }
    if (!file->is_own && is_own_line(frame, place)) {
        file->is_own = true;
        file->place = place;
    }
    return file;
}

/* NULL if the frame has no file. */
static struct annotated_line *line_of(struct annotating *state, const struct frame *frame,
                                      const struct location *place)
{
    if (!frame->file || !frame->line)
        return NULL;
    struct annotated_line *line = g_hash_table_lookup(state->by_frame, frame);
    if (line)
        return line;
    struct annotated_file *file = file_of(state, frame, place);
    const struct stack *key = key_of(frame);
    line = g_hash_table_lookup(state->by_line, key);
    if (!line) {
        line = g_new(struct annotated_line, 1);
        *line = (struct annotated_line){frame->line, .functions = g_ptr_array_new()};
        g_ptr_array_add(file->lines, line);
        g_hash_table_insert(state->by_line, (void *)key, line);
    }
    if (!g_ptr_array_find(line->functions, frame->function, NULL))
        g_ptr_array_add(line->functions, (void *)frame->function);
    g_hash_table_insert(state->by_frame, (void *)frame, line);
    return line;
}

static struct line_side *side_of(const struct annotating *state, struct annotated_line *line)
{
    return state->is_subject ? &line->subject : &line->reference;
}

/* Gives `cost` to each line from frame `first` outwards that is not open, and opens it. */
static void open_callers(struct annotating *state, const struct stack *frames, size_t first,
                         const struct location *place, const char *callee, double cost)
{
    for (size_t i = frames->count; i-- > first;) {
        struct annotated_line *line = line_of(state, &frames->frames[i], place);
        if (!line || !g_hash_table_add(state->open, line))
            continue;
        g_ptr_array_add(state->opened, line);
        side_of(state, line)->called += cost;
        const char *name = i ? frames->frames[i - 1].function : callee;
        line->has_more_callees |= line->callee && line->callee != name;
        if (!line->callee || (state->is_subject && FIRST_OF(ORDER(cost, line->callee_cost),
                                                            strcmp(line->callee, name)) > 0)) {
            line->callee = name;
            line->callee_cost = cost;
        }
    }
}

static void close_callers(struct annotating *state, guint kept)
{
    while (state->opened->len > kept)
        g_hash_table_remove(state->open,
                            g_ptr_array_steal_index(state->opened, state->opened->len - 1));
}

static void add_calls(struct annotating *state, const struct node *node)
{
    guint kept = state->opened->len;
    const struct location *call = node->site->call;
    if (call && node->total) {
        const struct stack *frames = g_hash_table_lookup(state->calls, call);
        if (!frames)
            g_hash_table_insert(state->calls, (void *)call,
                                (void *)(frames = location_frames(call)));
        open_callers(state, frames, 0, call, node->function,
                     (double)node->total * state->profile->cost_factor);
    }
    FOR_EACH (const struct node, child, node->children)
        add_calls(state, child);
    close_callers(state, kept);
}

static void add_profile(struct annotating *state, const struct profile *profile, bool is_subject)
{
    state->profile = profile;
    state->is_subject = is_subject;
    g_autoptr(GPtrArray) costs = line_costs_list(profile->lines);
    FOR_EACH (const struct line_cost, each, costs) {
        if (!each->cost)
            break;
        double cost = (double)each->cost * profile->line_cost_factor;
        struct annotated_line *line = line_of(state, &each->frames->frames[0], each->place);
        if (line) {
            side_of(state, line)->own += cost;
            side_of(state, line)->runs += (double)each->runs * profile->line_runs_factor;
            g_hash_table_add(state->open, line);
            g_ptr_array_add(state->opened, line);
        }
        open_callers(state, each->frames, 1, each->place, NULL, cost);
        close_callers(state, 0);
    }
    /* The root's own call lies outside the iteration. */
    FOR_EACH (const struct node, child, profile->sites->children)
        add_calls(state, child);
}

static void add_shares(struct annotating *state, struct profile *subject, struct profile *reference)
{
    struct blame *blame = blame_new(subject, reference, NULL, NULL);
    for (guint i = 0; blame && i < blame->culprits->len; i++) {
        const struct culprit *culprit = blame_culprit(blame, i);
        struct annotated_line *line = g_hash_table_lookup(state->by_line, key_of(&culprit->line));
        if (line &&
            is_beyond_chance(culprit->subject.cost, subject, culprit->reference.cost, reference))
            line->share += culprit->share;
    }
    blame_free(blame);
}

static int order_lines(const void *first, const void *second)
{
    return ORDER((*(struct annotated_line *const *)first)->number,
                 (*(struct annotated_line *const *)second)->number);
}

static int order_files(const void *first, const void *second)
{
    const struct annotated_file *a = *(struct annotated_file *const *)first;
    const struct annotated_file *b = *(struct annotated_file *const *)second;
    return FIRST_OF(ORDER(b->is_own, a->is_own), ORDER(b->share, a->share), ORDER(b->cost, a->cost),
                    strcmp(a->path, b->path));
}

GPtrArray *annotate_profile(struct profile *subject, struct profile *reference)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) opened = g_ptr_array_new();
    g_autoptr(GHashTable) by_frame = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
    struct annotating state = {g_ptr_array_new_with_free_func(file_free),
                               by_path,
                               by_line,
                               open,
                               opened,
                               by_frame,
                               calls,
                               NULL,
                               false};
    if (!subject || !subject->lines)
        return state.files;
    add_profile(&state, subject, true);
    if (reference && reference->iterations) {
        add_profile(&state, reference, false);
        add_shares(&state, subject, reference);
    }
    FOR_EACH (struct annotated_file, file, state.files) {
        g_ptr_array_sort(file->lines, order_lines);
        FOR_EACH (const struct annotated_line, line, file->lines) {
            file->share += line->share;
            file->cost += line->subject.own;
        }
    }
    g_ptr_array_sort(state.files, order_files);
    return state.files;
}

GPtrArray *annotate_peak(const struct region *region, const struct peak *peak)
{
    g_autoptr(Profile) profile = profile_of_peak(peak);
    /* Samples see only time on the CPU, so they cannot say where a wait was. */
    return annotate_profile(profile, peak->mostly_away ? NULL : peak_reference(region, peak));
}
