/* SPDX-License-Identifier: MIT */
/* The library's state as a whole: which backend runs, from start-up to exit. */
#ifndef PP_LIBRARY_H
#define PP_LIBRARY_H

#include "backend.h"
#include "peakprof.h"

#define PP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum pp_mode {
    PP_MODE_OFF,
    PP_MODE_UNDECIDED,
    PP_MODE_NATIVE, /* the library records, from `pp_backend` */
    PP_MODE_TOOL,   /* our Valgrind tool records */
};

extern PP_HIDDEN int pp_mode;
extern PP_HIDDEN const struct pp_backend *pp_backend;

enum pp_mode pp_library_start(void);

PP_INLINE enum pp_mode pp_library_mode(void)
{
    int mode = PP_ACQUIRE(pp_mode);
    return PP_UNLIKELY(mode == PP_MODE_UNDECIDED) ? pp_library_start() : (enum pp_mode)mode;
}

/* After saying why the user does not get what they asked for: exits under PEAKPROF_STRICT. */
void pp_fall_back(void);

void pp_callback_set(peakprof_peak_callback callback, void *context);
void pp_callback_run(const char *region, const char *thread, uint64_t cost, uint64_t iteration);

/* Messages go to this stderr, or to a log that takes its place, and to nothing else. */
void pp_host_note_stderr(void);
bool pp_host_try_lock(void);
/* For the holder. The loader runs constructors, which may mark regions, under a lock of its own; so
 * whoever needs the loader lets go of ours. Signals and cancellation stay off. */
void pp_host_without_lock(void (*action)(void *), void *argument);
void pp_host_lock_forked(void);

/* With the lock held, these judge by the signals that were blocked when it was taken. */
bool pp_host_thread_blocks(int signal_number);
bool pp_host_maybe_in_handler(void);

#endif
