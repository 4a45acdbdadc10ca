/* SPDX-License-Identifier: MIT */
/* The hooked calls that a thread is inside. They only decide what is measured: the program's own
 * returns never depend on them. A call's `slot` is where its return address lies. */
#ifndef PP_CALLS_H
#define PP_CALLS_H

#include "lib/threads/measure.h"
#include "plan/plan.h"
#include "thunks.h"

enum { PP_WORD_SITE = PP_WORD_STACK - 1, PP_MOST_CALLS = 192 };

/* A hooked function. Never freed. */
struct pp_site {
    uintptr_t moved_code;
    uint32_t region; /* PP_NO_REGION until its first call */
    bool is_plain;   /* a region with no --tag */
    bool follows_pointers;
    bool is_named;
    uint16_t argument_words[PP_ARGUMENT_TAGS];
    uintptr_t bias;
    const struct pp_plan *plan;
    const struct pp_planned_function *function;
};

struct pp_open_call {
    const uintptr_t *slot;
    const struct pp_site *site; /* NULL where the thread has switched to a fiber */
    struct pp_iteration *iteration;
    uint32_t region;
    bool is_tail; /* it returns together with the one before */
    uint64_t arguments[PP_ARGUMENT_TAGS];
};

struct pp_calls {
    struct pp_open_call *top; /* `open` itself, which is never used, if there is none */
    uint32_t thread;          /* a new thread may get the memory of one that has ended */
    /* A stretch that is known to be one stack. */
    uintptr_t low;
    uintptr_t high;
    struct pp_open_call open[PP_MOST_CALLS + 1];
};

/* While code of ours runs that may call hooked functions: the slot that it began at. */
extern PP_HIDDEN PP_THREAD_LOCAL uintptr_t pp_hooks_busy;
/* While an exception is on its way to a thunk: that one, and the function that takes it further. */
extern PP_HIDDEN PP_THREAD_LOCAL void *pp_passing_exception;
extern PP_HIDDEN PP_THREAD_LOCAL uintptr_t pp_unwinders_resume;

/* The process whose capture is to be finished as it calls _exit, or 0. */
extern PP_HIDDEN uint64_t pp_exiting_process;

/* trampoline.S calls these. The first returns a thunk to call the function from, or 0; the second,
 * a function to go on in, or 0. */
PP_HIDDEN uintptr_t pp_hook_entered(uint64_t *words);
PP_HIDDEN uintptr_t pp_hook_returned(uint64_t *words);
/* The same in full, for pp_keeping_vectors. `ns` is the time of the return, or 0. */
uintptr_t pp_call_begin(uint64_t *words, uint64_t site);
uintptr_t pp_call_end(uint64_t *words, uint64_t ns);
/* The end of the thread is leaving the innermost call. */
void pp_call_unwound(void);

PP_INLINE bool pp_calls_have_room(const struct pp_calls *calls)
{
    return calls->top != &calls->open[PP_MOST_CALLS];
}

PP_INLINE struct pp_open_call *pp_calls_push(struct pp_calls *calls, const struct pp_site *site,
                                             const uint64_t *words)
{
    struct pp_open_call *call = calls->top + 1;
    call->slot = &words[PP_WORD_STACK];
    call->site = site;
    call->region = site->region;
    call->is_tail = false;
#pragma GCC unroll 4
    for (unsigned i = 0; i < PP_ARGUMENT_TAGS; i++)
        call->arguments[i] = words[site->argument_words[i]];
    return calls->top = call;
}

PP_INLINE struct pp_open_call *pp_calls_find(struct pp_calls *calls, uint32_t region)
{
    struct pp_open_call *call = calls->top;
    while (call != calls->open && call->region != region)
        call--;
    return call != calls->open ? call : NULL;
}

/* Whether a call at `slot` surely lies inside `outer`, and not on another stack or after a jump. */
PP_INLINE bool pp_call_lies_in(const struct pp_calls *calls, const struct pp_open_call *outer,
                               const uintptr_t *slot)
{
    enum { NEAR = 4096 };
    uintptr_t inside = (uintptr_t)slot;
    uintptr_t outside = (uintptr_t)outer->slot;
    return inside <= outside &&
           (outside - inside < NEAR ||
            (inside + NEAR > calls->low && outside < calls->high + NEAR)) &&
           pp_is_thunk(*outer->slot);
}

#endif
