/* SPDX-License-Identifier: MIT */
#include "hazard_text.h"

#include "source_text.h"
#include "terminal.h"
#include "tools/report/symbols/resolver.h"
#include "tools/report/util/short_name.h"

enum { NAME_COLUMNS = 40 };

static const char *fmt_name(const struct frame *frame)
{
    return fmt_function(short_name(frame->function), NAME_COLUMNS);
}

static const char *fmt_place(const struct frame *line)
{
    return line->file ? fmt_line(line) : fmt_name(line);
}

/* Of a kind, the commonest comes first. */
static const char *fmt_kind(const struct region *region, guint first)
{
    static const char *const verbs[] = {"allocates", "locks", "calls the kernel", "throws",
                                        "has denormals"};
    const struct hazard *hazard = region->hazards->pdata[first];
    bool may_be_more = false;
    bool has_one_name = true;
    FOR_EACH (const struct hazard, other, region->hazards) {
        if (other == hazard || other->kind != hazard->kind)
            continue;
        has_one_name &= other->name == hazard->name;
        may_be_more |= hazard->iterations > 1 || other->first_iteration != hazard->first_iteration;
    }
    may_be_more &= hazard->iterations < region->summary.metrics[0].figures.count;
    const char *verb = hazard->kind == PP_HAZARD_SYSCALL && has_one_name
                           ? fmt("calls %s", fmt_within(hazard->name, NAME_COLUMNS))
                           : verbs[hazard->kind];
    if (hazard->iterations == 1 && !may_be_more)
        return fmt("%s at %s%" G_GUINT64_FORMAT, verb, first ? "" : "iteration ",
                   hazard->first_iteration);
    return fmt("%s in %s%s%s", verb, fmt_count(hazard->iterations), may_be_more ? "+" : "",
               first ? "" : " iterations");
}

static const char *fmt_kinds(const struct region *region, guint places)
{
    const char *text = "";
    const char *file = NULL;
    const struct hazard *last = NULL;
    FOR_EACH (const struct hazard, hazard, region->hazards) {
        if (last && last->kind == hazard->kind)
            continue;
        text = fmt("%s%s%s", text, last ? "; " : "", fmt_kind(region, hazard_index));
        last = hazard;
        const struct frame *line = places ? hazard_line(hazard) : NULL;
        if (!line)
            continue;
        text = file && line->file == file ? fmt("%s (line %" G_GUINT64_FORMAT ")", text, line->line)
                                          : fmt("%s (%s)", text, fmt_place(line));
        file = line->file;
        places--;
    }
    return text;
}

const char *fmt_hazard_summary(const struct capture *capture, const struct region *region,
                               size_t columns)
{
    if (!capture_sees(capture, PP_HAZARD_SYSCALL) && !region->hazards->len)
        return "";
    if (!region->hazards->len)
        return fmt("%s%s",
                   capture_sees(capture, PP_HAZARD_LOCK) ? "none"
                                                         : "no system calls; others unseen",
                   region->warmup_hazards->len ? " after the warm-up" : "");
    guint places = PP_HAZARD_KINDS;
    while (places && text_columns(fmt_kinds(region, places)) > columns)
        places--;
    return fmt_kinds(region, places);
}

const char *fmt_unseen_hazards(const struct capture *capture, bool with_denormals)
{
    if (!capture_sees(capture, PP_HAZARD_SYSCALL))
        return "it could not see hazards, which takes this release's own Valgrind tool "
               "(`peakprof-run --backend valgrind`)";
    if (!capture_sees(capture, PP_HAZARD_LOCK))
        return "it could not see allocations, locks or exceptions, as a static program had no "
               "symbols; do not strip it";
    return with_denormals && !capture_sees(capture, PP_HAZARD_DENORMAL)
               ? "it could not see denormals, which takes PEAKPROF_DENORMALS=1"
               : "";
}

const char *fmt_hazard_line(const struct hazard_group *group)
{
    if (!group->line)
        return "(places past the limit)";
    if (group->line->file)
        return fmt("%s, in %s", fmt_place(group->line), fmt_name(group->line));
    const struct stack *stack = group->commonest->stack;
    const struct frame *named = group->line;
    while (named + 1 < stack->frames + stack->count && is_offset(named->function))
        named++;
    return named == group->line || is_offset(named->function)
               ? fmt_name(group->line)
               : fmt("%s, under %s", fmt_name(group->line), fmt_name(named));
}

/* What its line calls on the way, unless that is the hazard itself. */
static const char *fmt_hazard_callee(const struct hazard_group *group)
{
    const struct frame *innermost = group->commonest->stack->frames;
    if (!group->line || group->line == innermost)
        return "";
    const char *callee = fmt_name(group->line - 1);
    return g_str_equal(callee, group->commonest->name) ? "" : callee;
}

static void print_line(FILE *out, const struct hazard_group *group)
{
    const struct trail *trail = group->commonest->trail;
    print_paragraph(out, "  ", fmt_hazard_line(group));
    if (!group->line || !group->line->file)
        return;
    size_t place = 0;
    for (size_t index = (size_t)(group->line - group->commonest->stack->frames);
         index >= location_frames(trail->places[place])->count; place++)
        index -= location_frames(trail->places[place])->count;
    const char *text = fmt_quoted_line(group->line, trail->places[place]);
    if (text)
        fprintf(out, "  %7" G_GUINT64_FORMAT " | %s\n", group->line->line, text);
}

void print_hazards(FILE *out, const GPtrArray *hazards, guint limit)
{
    g_autoptr(GPtrArray) groups = hazard_groups(hazards);
    const struct stack *last_line = NULL;
    for (guint i = 0; i < MIN(groups->len, limit); i++) {
        const struct hazard_group *group = groups->pdata[i];
        const struct stack *line = intern_stack(group->line, group->line != NULL);
        if (line != last_line)
            print_line(out, group);
        last_line = line;
        const char *callee = fmt_hazard_callee(group);
        print_paragraph(out, fmt("      %-10s  ", hazard_kind_names[group->commonest->kind]),
                        fmt("%s: %s in %s%s, first in %" G_GUINT64_FORMAT "%s%s",
                            fmt_text(group->commonest->name), fmt_plural(group->count, "time"),
                            group->stacks > 1 ? "at least " : "",
                            fmt_plural(group->iterations, "iteration"), group->first_iteration,
                            callee[0] ? ", through " : "", callee));
    }
    if (groups->len > limit)
        fprintf(out, "  and %s more; `peakprof-report --hazards` lists all\n",
                fmt_count(groups->len - limit));
}

json_object *json_of_hazard(const struct hazard *hazard)
{
    json_object *object = json_object_new_object();
    put_text(object, "kind", hazard_kind_names[hazard->kind]);
    put_text(object, "name", hazard->name);
    put(object, "stack", json_of_stack(hazard->stack));
    const struct frame *line = hazard_line(hazard);
    if (line)
        put(object, "line", json_of_frame(line));
    put_count(object, "count", hazard->count);
    put_count(object, "iterations", hazard->iterations);
    put_count(object, "first_iteration", hazard->first_iteration);
    return object;
}
