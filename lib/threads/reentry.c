/* SPDX-License-Identifier: MIT */
#include "reentry.h"

#include <signal.h>

#include "callback.h"
#include "lib/counters/backend.h"
#include "lib/host/lock.h"

extern void thread_sanitizer_start(void) __asm__("__tsan_init") __attribute__((weak));

bool pp_signals_are_deferred(void)
{
    return thread_sanitizer_start != NULL;
}

/* The program's code runs inside a call of ours only by one of these ways. */
static bool leads_out_of_call(const struct pp_frame *frame)
{
    struct pp_object object;
    return frame->interrupted || frame->function == (uintptr_t)pp_callback_run ||
           (pp_backend->foreign_code && pp_object_at(frame->pc, &object) && object.name[0] &&
            pp_object_segment(&object, PT_LOAD, pp_backend->foreign_code));
}

bool pp_call_was_abandoned(struct pp_stack_search *search, uintptr_t sp)
{
    if (pp_host_holds_lock() || pp_signals_are_deferred())
        return false;
    /* Another handler would spoil the search, and could jump out of it too. */
    sigset_t before;
    pp_block_signals(&before);
    size_t count = getcontext(&search->context) == 0
                       ? pp_unwind(&search->unwinder, &search->context.uc_mcontext, search->frames,
                                   PP_COUNT(search->frames))
                       : 0;
    bool gone = count && (search->unwinder.whole || search->frames[count - 1].sp >= sp);
    for (size_t i = 1; i < count && gone; i++)
        gone = !leads_out_of_call(&search->frames[i]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return gone;
}
