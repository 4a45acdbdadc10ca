/* SPDX-License-Identifier: MIT */
#include "waits.h"

#include <string.h>

#include "order.h"
#include "tools/report/util/intern.h"

const struct trail *intern_trail(const struct location *const *places, size_t count)
{
    size_t size = sizeof(struct trail) + count * sizeof(void *);
    struct trail *trail = g_malloc0(size);
    trail->count = count;
    for (size_t i = 0; i < count; i++)
        trail->places[i] = places[i];
    const struct trail *interned = intern_block(trail, size, size);
    g_free(trail);
    return interned;
}

void waits_add(GArray **waits, const struct peak_wait *wait)
{
    if (!*waits)
        *waits = g_array_new(false, false, sizeof(*wait));
    g_array_append_vals(*waits, wait, 1);
}

static int order_trails(const struct trail *a, const struct trail *b)
{
    int order = ORDER(a->count, b->count);
    for (size_t i = 0; i < a->count && !order && a != b; i++)
        order = order_locations(a->places[i], b->places[i]);
    return order;
}

static int order_by_place(const void *first, const void *second)
{
    const struct peak_wait *a = first;
    const struct peak_wait *b = second;
    return FIRST_OF(ORDER(a->kind, b->kind), order_trails(a->trail, b->trail),
                    strcmp(a->other_thread, b->other_thread));
}

static int order_waits(const void *first, const void *second)
{
    const struct peak_wait *a = first;
    const struct peak_wait *b = second;
    int order = FIRST_OF(ORDER(b->amount, a->amount), ORDER(a->seen, b->seen));
    return order ? order : order_by_place(a, b);
}

void waits_sort(GArray *waits)
{
    if (waits)
        g_array_sort(waits, order_waits);
}

uint64_t waits_sum(const GArray *waits, enum pp_wait_kind kind)
{
    uint64_t sum = 0;
    for (guint i = 0; i < waits_count(waits); i++)
        sum += waits_at(waits, i)->kind == kind ? waits_at(waits, i)->amount : 0;
    return sum;
}

uint64_t peak_unexplained_ns(const struct peak *peak)
{
    return less(peak->evidence.blocked_ns + peak->evidence.lost_ns,
                waits_sum(peak->waits, PP_WAIT_BLOCKED));
}

uint64_t peak_kernel_ns(const struct peak *peak)
{
    return MAX(less(waits_sum(peak->waits, PP_WAIT_KERNEL), PP_KERNEL_TIME_STEP),
               placed_cost(peak_tree(peak), KERNEL_LEAF));
}

bool peak_holds(const struct peak *peak, uint32_t thread_id, uint64_t moment)
{
    for (const struct pp_visit *visit = peak->visits; visit < peak->visits + PP_KEPT_VISITS;
         visit++)
        if (visit->thread_id == thread_id && moment >= visit->began && moment <= visit->ended)
            return true;
    return peak->thread_id == thread_id && moment >= peak->began && moment <= peak->ended;
}

static void add_up_by_place(GArray *waits)
{
    g_array_sort(waits, order_by_place);
    guint count = 0;
    for (guint i = 0; i < waits->len; i++) {
        struct peak_wait *wait = waits_at(waits, i);
        struct peak_wait *last = count ? waits_at(waits, count - 1) : NULL;
        if (last && wait->kind != PP_WAIT_BLOCKED && order_by_place(last, wait) == 0) {
            last->amount += wait->amount;
            last->other_ns += wait->other_ns;
        } else {
            *waits_at(waits, count++) = *wait;
        }
    }
    g_array_set_size(waits, count);
}

/* Shrinks those with `flags` until all of their kind come to no more than `limit`. */
static void fit(GArray *waits, enum pp_wait_kind kind, unsigned flags, uint64_t limit)
{
    uint64_t over = less(waits_sum(waits, kind), limit);
    uint64_t movable = 0;
    for (guint i = 0; i < waits->len; i++)
        if (waits_at(waits, i)->kind == kind && (waits_at(waits, i)->flags & flags) == flags)
            movable += waits_at(waits, i)->amount;
    for (guint i = 0; over && movable && i < waits->len; i++) {
        struct peak_wait *wait = waits_at(waits, i);
        if (wait->kind == kind && (wait->flags & flags) == flags)
            wait->amount = (uint64_t)((long double)wait->amount * less(movable, over) / movable);
    }
}

/* The only sleep of an iteration is as long as the thread itself has measured. */
static void take_exact_length(GArray *waits, const struct pp_evidence *evidence)
{
    struct peak_wait *only = NULL;
    guint count = 0;
    for (guint i = 0; i < waits->len; i++)
        if (waits_at(waits, i)->kind == PP_WAIT_BLOCKED && ++count)
            only = waits_at(waits, i);
    if (count == 1 && evidence->blocks == 1 && !evidence->lost_switches &&
        only->flags & PP_WAIT_ESTIMATED) {
        only->amount = evidence->blocked_ns;
        only->flags &= ~(unsigned)PP_WAIT_ESTIMATED;
    }
}

static void move(uint64_t *from, uint64_t *to, uint64_t ns)
{
    ns = MIN(ns, *from);
    *from -= ns;
    *to += ns;
}

/* The thread cannot tell a late wake-up from a longer sleep, nor the kind of a switch that its ring
 * has lost. */
static void correct(struct pp_evidence *evidence, const GArray *waits)
{
    uint64_t woken = waits_sum(waits, PP_WAIT_WOKEN);
    move(&evidence->lost_ns, &evidence->blocked_ns,
         less(waits_sum(waits, PP_WAIT_BLOCKED) + woken, evidence->blocked_ns));
    move(&evidence->lost_ns, &evidence->preempted_ns,
         less(waits_sum(waits, PP_WAIT_PREEMPTED), evidence->preempted_ns));
    move(&evidence->blocked_ns, &evidence->preempted_ns, woken);
    for (guint i = 0; i < waits->len; i++)
        evidence->preemptions += waits_at(waits, i)->kind == PP_WAIT_WOKEN;
}

void peak_check_evidence(struct peak *peak)
{
    if (!peak->evidence.blocks && !peak->evidence.lost_switches &&
        waits_sum(peak->waits, PP_WAIT_BLOCKED))
        peak->has_evidence = false;
}

void peak_settle_waits(struct peak *peak)
{
    GArray *waits = peak->waits;
    if (!waits)
        return;
    uint64_t longest = peak->ended - peak->began;
    peak_check_evidence(peak);
    if (peak->has_evidence) {
        correct(&peak->evidence, waits);
        take_exact_length(waits, &peak->evidence);
        longest = peak->evidence.blocked_ns;
    }
    add_up_by_place(waits);
    fit(waits, PP_WAIT_BLOCKED, PP_WAIT_ESTIMATED, longest);
    fit(waits, PP_WAIT_BLOCKED, 0, longest);
    fit(waits, PP_WAIT_FAULTS, 0, peak->evidence.page_faults);
    waits_sort(waits);
    guint count = waits->len;
    while (count && !waits_at(waits, count - 1)->amount)
        count--;
    g_array_set_size(waits, count);
}
