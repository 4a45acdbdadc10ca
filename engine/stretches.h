/* SPDX-License-Identifier: MIT */
/* Counting each stretch of code, from which a report works out what each line costs.
 *
 * Generated code takes 1 from a stretch's counter, and lists the stretch if that was 0. The
 * counters are the running thread's, and are emptied into its open tracks whenever that thread, its
 * tracks or its freezing changes. So nothing ever visits a stretch that did not run. */
#ifndef PP_STRETCHES_H
#define PP_STRETCHES_H

#include "thread.h"

/* For code that is not counted, and for all past PP_MAX_STRETCHES. */
enum { PP_NO_STRETCH };

struct pp_known_stretch {
    struct pp_stretch head;
    uint32_t stored_in; /* only region_runs.c knows it */
    struct pp_stretch_step steps[];
};

/* At fixed addresses. Only the pages in use take memory. */
extern struct pp_stretch_counters {
    uint32_t *end; /* of `listed` */
    uint64_t
        minus_runs[PP_MAX_STRETCHES]; /* downwards, so that the first run sets the carry flag */
    uint32_t listed[PP_MAX_STRETCHES + 1];
} pp_stretch_counters;

/* By number: of one run. */
extern uint32_t *pp_stretch_prices;

/* What ran in one iteration. Until it is summed up, a stretch may come more than once. */
struct pp_ran {
    struct pp_stretch_runs *items;
    uint32_t count;
    uint32_t capacity;
};

void pp_stretches_start(bool count_lines);
/* The same code at the same prices has one number, however often it is translated. */
uint32_t pp_stretch_number(pp_address start, const struct pp_stretch_step *steps, uint32_t count);
/* The stretch whose runs are the further costs of the instruction at `address`. */
uint32_t pp_stretch_for_costs(pp_address address);
struct pp_known_stretch *pp_stretch_known(uint64_t number);
/* The same addresses may now mean other code. */
void pp_stretches_forget_addresses(void);

/* What generated code calls for a counter that was 0. */
PP_INLINE void pp_stretch_list(uint64_t number)
{
    *pp_stretch_counters.end++ = (uint32_t)number;
}

PP_INLINE void pp_stretch_add(uint64_t number, uint64_t runs)
{
    uint64_t before = pp_stretch_counters.minus_runs[number];
    pp_stretch_counters.minus_runs[number] = before - runs;
    /* One branch, and a rare one: `runs` is hard to predict. */
    if (PP_UNLIKELY((before == 0 ? runs : 0) != 0))
        pp_stretch_list(number);
}

/* Empties the counters into the thread's tracks, unless it is frozen. */
void pp_stretches_collect(const struct pp_guest_thread *thread);
void pp_stretches_discard(void);
/* Adds to the cost of the call that returns to `resume`. */
void pp_stretches_charge_call(const struct pp_guest_thread *thread, pp_address resume,
                              int64_t cost);

void pp_ran_add(struct pp_ran *ran, const struct pp_stretch_runs *items, uint32_t count);
void pp_ran_sum_up(struct pp_ran *ran);

#endif
