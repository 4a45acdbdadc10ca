/* SPDX-License-Identifier: MIT */
#include "wait_places.h"

#include "own_code.h"
#include "tools/report/symbols/resolver.h"

size_t trail_own_frame(const struct trail *trail, bool *is_own)
{
    size_t without_line = SIZE_MAX;
    size_t index = 0;
    const struct module *module = NULL;
    *is_own = true;
    for (size_t i = 0; i < trail->count; i++) {
        const struct location *place = trail->places[i];
        const struct stack *inlined = location_frames(place);
        for (size_t k = 0; k < inlined->count; k++, index++)
            /* Code with no lines in a program with lines is taken for a static library. */
            if (is_own_line(&inlined->frames[k], place))
                return without_line != SIZE_MAX && module != place->module ? without_line : index;
        if (without_line == SIZE_MAX && !inlined->frames[0].file && may_be_own_function(place)) {
            without_line = index - 1;
            module = place->module;
        }
    }
    *is_own = without_line != SIZE_MAX;
    return *is_own ? without_line : 0;
}

static int order_places(const void *first, const void *second)
{
    const struct wait_place *a = first;
    const struct wait_place *b = second;
    return FIRST_OF(ORDER(less(b->amount, b->usual), less(a->amount, a->usual)),
                    ORDER(a->longest, b->longest));
}

static GArray *group(const struct peak *peak, unsigned kinds, bool by_other)
{
    GArray *places = g_array_new(false, false, sizeof(struct wait_place));
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) trails = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < waits_count(peak->waits); i++) {
        const struct peak_wait *wait = waits_at(peak->waits, i);
        if (!(kinds >> wait->kind & 1) || (by_other && !wait->other_thread[0]))
            continue;
        const struct stack *stack = trail_frames(wait->trail);
        const void *key = by_other ? (const void *)wait->other_thread : stack;
        if (!g_hash_table_contains(indices, key)) {
            g_hash_table_insert(indices, (void *)key, GUINT_TO_POINTER(places->len));
            g_array_append_vals(places, &(struct wait_place){.longest = wait, .stack = stack}, 1);
        }
        struct wait_place *place = &g_array_index(
            places, struct wait_place, GPOINTER_TO_UINT(g_hash_table_lookup(indices, key)));
        place->amount += by_other ? wait->other_ns : wait->amount;
        place->usual += g_hash_table_add(trails, (void *)wait->trail) ? wait->usual : 0;
        place->count++;
        place->is_estimate |= (wait->flags & PP_WAIT_ESTIMATED) != 0;
    }
    g_array_sort(places, order_places);
    return places;
}

GArray *peak_wait_places(const struct peak *peak, enum pp_wait_kind kind)
{
    return group(peak, 1U << kind, false);
}

GArray *peak_rivals(const struct peak *peak)
{
    return group(peak, 1U << PP_WAIT_PREEMPTED | 1U << PP_WAIT_WOKEN, true);
}

bool peak_chose_to_wait(const struct peak *peak, double excess_ns)
{
    uint64_t in_calls = 0;
    uint64_t outside = 0; /* for a page from the disk, or stopped */
    g_autoptr(GArray) places = peak_wait_places(peak, PP_WAIT_BLOCKED);
    for (guint i = 0; i < places->len; i++) {
        const struct wait_place *place = &g_array_index(places, struct wait_place, i);
        *(place->longest->syscall[0] ? &in_calls : &outside) += less(place->amount, place->usual);
    }
    if (peak->cause == CAUSE_SUSPENDED)
        return true;
    if (peak->cause == CAUSE_BLOCKED)
        return outside <= peak->evidence.blocked_ns / 2;
    if (peak->cause == CAUSE_PAGE_FAULTS)
        return false;
    /* Time in the kernel is only a lower bound, and a long call meets more preemption. */
    return (double)in_calls >= excess_ns / 2 || (double)peak_kernel_ns(peak) >= excess_ns / 4;
}
