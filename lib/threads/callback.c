/* SPDX-License-Identifier: MIT */
#include "callback.h"

#include <errno.h>

#include "base/host.h"
#include "base/memory.h"
#include "recorder/capture/session.h"

/* Never changed once published, so that a thread cannot get one callback with another's context. */
struct listener {
    peakprof_peak_callback callback;
    void *context;
    const struct listener *older;
};

static const struct listener *current;

void pp_callback_set(peakprof_peak_callback callback, void *context)
{
    static const struct listener *all;
    pp_host_lock();
    const struct listener *known = all;
    while (known && (known->callback != callback || known->context != context))
        known = known->older;
    struct listener *fresh = callback && !known ? pp_allocate(sizeof(*fresh)) : NULL;
    if (fresh) {
        *fresh = (struct listener){callback, context, all};
        known = all = fresh;
    }
    PP_PUBLISH(current, known);
    pp_host_unlock();
}

PP_NOINLINE void pp_callback_run(const char *region, const char *thread, uint64_t cost,
                                 uint64_t iteration)
{
    const struct listener *listener = PP_ACQUIRE(current);
    if (!listener)
        return;
    int saved = errno;
    peakprof_peak peak = {sizeof(peak), region,   thread, pp_session_primary_metric(),
                          cost,         iteration};
    listener->callback(&peak, listener->context);
    errno = saved;
}
