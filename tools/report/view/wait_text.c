/* SPDX-License-Identifier: MIT */
#include "wait_text.h"

#include <string.h>

#include "terminal.h"
#include "tools/report/analysis/notable.h"
#include "tools/report/util/short_name.h"

enum { CALLERS = 4, FULL_PLACES = 8 };

static const struct wait_place *place_at(const GArray *places, guint index)
{
    return index < places->len ? &g_array_index(places, struct wait_place, index) : NULL;
}

static const char *fmt_time(uint64_t ns)
{
    return fmt_value(ns, "ns");
}

static const char *fmt_where(const struct trail *trail)
{
    if (!trail->count)
        return " at an unknown place";
    bool is_own;
    const struct frame *frame = &trail_frames(trail)->frames[trail_own_frame(trail, &is_own)];
    if (!is_own)
        return fmt(" in %s, called from unknown code",
                   fmt_function(frame->function, FUNCTION_COLUMNS));
    if (!frame->file)
        return fmt(" in %s", fmt_function(frame->function, FUNCTION_COLUMNS));
    return fmt(" at %s", fmt_line(frame));
}

static const char *fmt_short_frame(struct frame frame)
{
    frame.function = frame.file ? short_name(frame.function) : frame.function;
    return fmt_frame(&frame);
}

/* From the user's line outwards, up to main() or a thread's function. */
static const char *fmt_callers(const struct trail *trail, size_t limit)
{
    const struct stack *stack = trail_frames(trail);
    const char *text = "";
    size_t first = trail_own_frame(trail, &(bool){false});
    for (size_t i = first; i < stack->count; i++) {
        if (i > first && is_start_up_code(&stack->frames[i]))
            break;
        if (i - first == limit)
            return fmt("%s < …", text);
        text = fmt("%s%s%s", text, i > first ? " < " : "", fmt_short_frame(stack->frames[i]));
    }
    return text;
}

static const char *fmt_other(const struct peak_wait *wait)
{
    const char *text = fmt("\"%s\"", fmt_within(wait->other_thread, 64));
    const struct trail *trail = wait->other_trail;
    if (!trail->count)
        return text;
    return fmt(
        "%s in %s", text,
        fmt_short_frame(trail_frames(trail)->frames[trail_own_frame(trail, &(bool){false})]));
}

static const char *fmt_object(const struct peak_wait *wait)
{
    if (wait->flags & PP_WAIT_FOR_MUTEX)
        return "for a mutex";
    if (wait->flags & PP_WAIT_FOR_THREAD)
        return "for a thread to end";
    if (!wait->syscall[0])
        return "outside any system call (for a page, or stopped)";
    const char *text = fmt("in %s", fmt_within(wait->syscall, 32));
    return wait->file[0] ? fmt("%s on %s", text, fmt_within(wait->file, 60)) : text;
}

static const char *fmt_place(const struct wait_place *place)
{
    const struct peak_wait *wait = place->longest;
    const char *text =
        fmt("%s%s%s %s%s", place->is_estimate ? "about " : "", fmt_time(place->amount),
            place->count > 1 ? fmt(" (%s)", fmt_plural(place->count, "time")) : "",
            fmt_object(wait), fmt_where(wait->trail));
    if (wait->other_thread[0])
        text = fmt("%s, %s%s %s", text, place->count > 1 ? "the longest " : "",
                   wait->flags & PP_WAIT_FOR_MUTEX ? "held by" : "namely", fmt_other(wait));
    return place->usual > place->amount / 10 ? fmt("%s; usually %s", text, fmt_time(place->usual))
                                             : text;
}

const char *fmt_wait(const struct peak_wait *wait)
{
    return fmt("waited %s", fmt_place(&(struct wait_place){wait, NULL, wait->amount, 0, 1,
                                                           wait->flags & PP_WAIT_ESTIMATED}));
}

static void add(GPtrArray *rows, const char *text)
{
    g_ptr_array_add(rows, (void *)text);
}

static void add_clause(const char **text, const char *clause)
{
    *text = **text ? fmt("%s; %s", *text, clause) : clause;
}

static bool is_of_note(const struct capture *capture, const struct peak *peak, uint64_t ns)
{
    return ns > peak->values[MAX(capture_metric(capture, "ns"), 0)] / 10;
}

static void add_waits(GPtrArray *rows, const struct capture *capture, const struct peak *peak,
                      bool in_full)
{
    g_autoptr(GArray) places = peak_wait_places(peak, PP_WAIT_BLOCKED);
    const struct wait_place *first = place_at(places, 0);
    uint64_t unexplained = peak_unexplained_ns(peak);
    guint shown = in_full ? MIN(places->len, FULL_PLACES)
                          : first && is_of_note(capture, peak, less(first->amount, first->usual));
    if (!shown && first && peak->cause == CAUSE_BLOCKED)
        shown = 1;
    for (guint i = 0; i < shown; i++) {
        const struct peak_wait *wait = place_at(places, i)->longest;
        add(rows, fmt("waited %s", fmt_place(place_at(places, i))));
        if (wait->trail->count)
            add(rows, fmt("  in %s", fmt_callers(wait->trail, in_full ? SIZE_MAX : CALLERS)));
        if (in_full && wait->other_trail->count)
            add(rows, fmt("  the other thread %s in %s",
                          wait->other_syscall[0]
                              ? fmt("waited in %s,", fmt_within(wait->other_syscall, 32))
                              : "was",
                          fmt_callers(wait->other_trail, SIZE_MAX)));
    }
    uint64_t rest = 0;
    for (guint i = shown; i < places->len; i++)
        rest += place_at(places, i)->amount;
    const char *text = "";
    if (shown && rest)
        text = places->len == shown + 1
                   ? fmt("and %s", fmt_place(place_at(places, shown)))
                   : fmt("and %s at %u more places", fmt_time(rest), places->len - shown);
    if (capture->watched && (shown || peak->cause == CAUSE_BLOCKED) &&
        is_of_note(capture, peak, unexplained))
        add_clause(&text,
                   fmt("%s of waiting is unexplained: too short, %s", fmt_time(unexplained),
                       peak->visit_count > PP_KEPT_VISITS
                           ? fmt("not seen, or outside its %d longest visits", PP_KEPT_VISITS)
                           : "or not seen"));
    if (*text)
        add(rows, text);
}

static void add_rivals(GPtrArray *rows, const struct capture *capture, const struct peak *peak,
                       bool in_full)
{
    g_autoptr(GArray) rivals = peak_rivals(peak);
    const char *text = "";
    for (guint i = 0; i < MIN(rivals->len, in_full ? FULL_PLACES : 2); i++)
        if (in_full || is_of_note(capture, peak, place_at(rivals, i)->amount))
            add_clause(&text, fmt("waited about %s for a core that %s had",
                                  fmt_time(place_at(rivals, i)->amount),
                                  fmt_other(place_at(rivals, i)->longest)));
    uint64_t woken = waits_sum(peak->waits, PP_WAIT_WOKEN);
    if (is_of_note(capture, peak, woken))
        add_clause(&text, fmt("%s of the preempted time came after a wake-up", fmt_time(woken)));
    if (*text)
        add(rows, text);
}

static void add_faults(GPtrArray *rows, const struct peak *peak, bool in_full)
{
    g_autoptr(GArray) places = peak_wait_places(peak, PP_WAIT_FAULTS);
    uint64_t all = peak->evidence.page_faults;
    if (!places->len && peak->cause == CAUSE_PAGE_FAULTS)
        add(rows, "where the page faults were was not seen");
    for (guint i = 0; i < MIN(places->len, in_full ? FULL_PLACES : 2); i++) {
        const struct wait_place *place = place_at(places, i);
        const struct trail *trail = place->longest->trail;
        if (i && place->amount < all / 10)
            break;
        add(rows, fmt("about %s of the %s came%s", fmt_count(place->amount),
                      fmt_plural(all, "page fault"), fmt_where(trail)));
        if (trail->count && (in_full || !i))
            add(rows, fmt("  in %s", fmt_callers(trail, in_full ? SIZE_MAX : CALLERS)));
    }
}

GPtrArray *wait_rows(const struct capture *capture, const struct peak *peak, bool in_full)
{
    enum { SHORT_ROWS = 3 };
    GPtrArray *rows = g_ptr_array_new();
    if (!capture->watched)
        return rows;
    if (peak->cause == CAUSE_PAGE_FAULTS)
        add_faults(rows, peak, in_full);
    if (peak->cause == CAUSE_PREEMPTED)
        add_rivals(rows, capture, peak, in_full);
    add_waits(rows, capture, peak, in_full);
    if (peak->cause != CAUSE_PREEMPTED)
        add_rivals(rows, capture, peak, in_full);
    if (peak->cause != CAUSE_PAGE_FAULTS && in_full)
        add_faults(rows, peak, in_full);
    if (peak->cause != CAUSE_PAGE_FAULTS && !peak->recorded &&
        is_of_note(capture, peak, peak_kernel_ns(peak)))
        add(rows, fmt("at least %s in the kernel%s", fmt_time(peak_kernel_ns(peak)),
                      capture->sample_hz ? "" : "; PEAKPROF_SAMPLE_HZ=1000 finds the call"));
    if (!in_full)
        g_ptr_array_set_size(rows, (int)MIN(rows->len, SHORT_ROWS));
    return rows;
}

void print_wait_rows(FILE *out, const char *indent, const struct capture *capture,
                     const struct peak *peak, bool in_full)
{
    g_autoptr(GPtrArray) rows = wait_rows(capture, peak, in_full);
    FOR_EACH (const char, row, rows) {
        int blanks = (int)strspn(row, " ");
        print_paragraph(out, fmt("%s%*s", indent, blanks, ""), row + blanks);
    }
}

bool waits_give_answer(const struct peak *peak)
{
    return peak->cause == CAUSE_BLOCKED &&
           waits_sum(peak->waits, PP_WAIT_BLOCKED) > peak_unexplained_ns(peak);
}

const char *advice_on_waits(const struct capture *capture)
{
    FOR_EACH (const struct region, region, capture->regions) {
        enum cause cause =
            region->peaks->len ? ((const struct peak *)region->peaks->pdata[0])->cause : CAUSE_NONE;
        const struct peak *late = notable_late_start(region);
        if (!capture->watched && (cause == CAUSE_BLOCKED || cause == CAUSE_PAGE_FAULTS ||
                                  (late && late->cause == CAUSE_BLOCKED)))
            return "Nobody watched this run, so its waits and page faults have no place, and a "
                   "late wake-up counts as blocked. `peakprof-run` watches, unless it has "
                   "--waits=off.";
    }
    return NULL;
}
