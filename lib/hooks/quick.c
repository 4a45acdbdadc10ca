/* SPDX-License-Identifier: MIT */
/* The ordinary call. This file is compiled to use no vector register, and calls other files only
 * through pp_keeping_vectors, so that those need no saving. A test holds it to that. */
#include "calls.h"

/* False if the interval that it ends is among the longest. */
PP_INLINE bool begin_now(struct pp_thread *thread, uint32_t region, struct pp_row *row,
                         struct pp_open_call *call)
{
    uint64_t ns = pp_clock_quick_ns();
    if (PP_UNLIKELY(!pp_row_note_begin_quickly(row, row->record->head.begun, ns)))
        return false;
    struct pp_iteration *iteration = pp_recorder_begin(&thread->recorder, region, row);
    iteration->place = (uintptr_t)call->slot;
    iteration->began = iteration->start[0] = ns;
    call->iteration = iteration;
    return true;
}

enum { NOT_QUICKLY = 1 };

PP_INLINE uintptr_t begin(struct pp_thread *thread, const struct pp_site *site, uint64_t *words)
{
    struct pp_calls *calls = thread->calls;
    uint32_t region = PP_LOAD(site->region);
    struct pp_row *row = thread->recorder.rows[region];
    if (PP_UNLIKELY(!row || !calls))
        return NOT_QUICKLY;
    if (PP_UNLIKELY(row->record->head.begun != row->record->head.closed)) {
        const struct pp_open_call *outer = pp_calls_find(calls, region);
        return outer && pp_call_lies_in(calls, outer, &words[PP_WORD_STACK]) ? 0 : NOT_QUICKLY;
    }
    uintptr_t thunk = pp_thunk_find(words[PP_WORD_STACK]);
    if (PP_UNLIKELY(!thunk || !site->is_plain || !pp_calls_have_room(calls) ||
                    !thread->recorder.top->inner ||
                    pp_causes_events(&thread->causes) != row->events_seen))
        return NOT_QUICKLY;
    if (PP_LIKELY(begin_now(thread, region, row, pp_calls_push(calls, site, words))))
        return thunk;
    calls->top--;
    return NOT_QUICKLY;
}

static PP_NOINLINE uintptr_t begin_fully(uint64_t *words, const struct pp_site *site)
{
    /* A signal handler that calls _exit may have little stack. */
    if (site->function->role == PP_ROLE_EXIT && !PP_LOAD(pp_exiting_process))
        return 0;
    uintptr_t thunk = pp_keeping_vectors(pp_call_begin, words, (uintptr_t)site);
    /* Restoring the registers is none of the function's time. */
    struct pp_thread *thread = pp_quick_thread;
    if (thunk && thread && pp_thread_try_enter(thread)) {
        if (thread->recorder.top->place == (uintptr_t)&words[PP_WORD_STACK])
            thread->recorder.top->start[0] = pp_clock_quick_ns();
        pp_thread_leave(thread);
    }
    return thunk;
}

uintptr_t pp_hook_entered(uint64_t *words)
{
    const struct pp_site *site = (const void *)words[PP_WORD_SITE];
    words[PP_WORD_SITE] = site->moved_code;
    struct pp_thread *thread = pp_quick_thread;
    if (PP_UNLIKELY(!thread || pp_hooks_busy || !pp_thread_try_enter(thread)))
        return begin_fully(words, site);
    uintptr_t thunk = begin(thread, site, words);
    pp_thread_leave(thread);
    return PP_LIKELY(thunk != NOT_QUICKLY) ? thunk : begin_fully(words, site);
}

uintptr_t pp_hook_returned(uint64_t *words)
{
    struct pp_thread *thread = pp_quick_thread;
    if (PP_UNLIKELY(!thread || pp_hooks_busy || !pp_thread_try_enter(thread)))
        return pp_keeping_vectors(pp_call_end, words, 0);
    uint64_t ns = pp_clock_quick_ns();
    struct pp_calls *calls = thread->calls;
    const struct pp_iteration *iteration = thread->recorder.top;
    const uintptr_t *slot = &words[PP_WORD_STACK];
    uint64_t cost = ns - iteration->start[0];
    bool ended =
        PP_LIKELY(calls && calls->top->slot == slot && !calls->top->is_tail &&
                  iteration->place == (uintptr_t)slot && iteration->region == calls->top->region &&
                  !pp_causes_pending(&thread->causes)) &&
        pp_recorder_end_quickly(&thread->recorder, &cost, 1, true);
    if (PP_LIKELY(ended))
        calls->top--;
    pp_thread_leave(thread);
    return PP_LIKELY(ended) ? 0 : pp_keeping_vectors(pp_call_end, words, ns);
}
