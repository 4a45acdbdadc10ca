/* SPDX-License-Identifier: MIT */
/* Walking the calling thread's stack. It takes no lock, allocates nothing and reads no memory that
 * it has not checked, so it is safe whatever a signal has interrupted and whatever the tables say.
 */
#ifndef PP_UNWINDER_H
#define PP_UNWINDER_H

#include "known_rules.h"

struct pp_frame {
    uintptr_t pc; /* where it resumes */
    uintptr_t sp;
    uintptr_t function; /* its start, or 0 if unknown */
    bool interrupted;   /* by a signal, so `pc` follows no call */
};

/* For one walk at a time. */
struct pp_unwinder {
    bool whole;                   /* the last walk reached the outermost frame */
    struct pp_known_rules *known; /* may be NULL */
    struct pp_registers registers;
    struct pp_rules_workspace rules;
};

/* Lists the frames from the one of `context` outwards, and returns how many. */
size_t pp_unwind(struct pp_unwinder *unwinder, const mcontext_t *context, struct pp_frame *frames,
                 size_t capacity);
/* The same from a frame of its own. Under the lock. */
size_t pp_unwind_here(struct pp_frame *frames, size_t capacity, bool *whole);

/* An address inside the instruction that the frame is at. */
PP_INLINE uintptr_t pp_frame_place(const struct pp_frame *frame)
{
    return frame->interrupted ? frame->pc : frame->pc - 1;
}

#endif
