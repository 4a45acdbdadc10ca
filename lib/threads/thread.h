/* SPDX-License-Identifier: MIT */
/* A thread that the library records by itself. */
#ifndef PP_THREAD_H
#define PP_THREAD_H

#include "lib/counters/backend.h"
#include "lib/host/lock.h"
#include "lib/kernel/causes.h"
#include "lib/stacks/call_paths.h"
#include "recorder/recorder.h"
#include "reentry.h"
#include "sampler.h"

/* An open iteration's attachment. It gets one only when it is sampled, switched out or faults,
 * which also sends its end down the full path. */
struct pp_extras {
    struct pp_extras *next_free;
    struct pp_evidence evidence;
    struct pp_sample_tree *samples;
    uint32_t spoiled; /* a mask of metrics */
    uint32_t ticks;   /* of the sampler's timer, in user code */
    uint32_t kernel_samples;
};

enum { PP_THREAD_FORKED, PP_THREAD_IDLE };

struct pp_thread {
    /* One of the above, or else the stack pointer of the call that it is inside; a signal handler
     * must then keep out. It lies alone in a page that any kind of fork fills with zeros. */
    _Alignas(8) volatile uintptr_t state;
    _Alignas(8) uint32_t pauses; /* the program's, and our own */
    uint32_t program_pauses;
    struct pp_causes causes;
    struct pp_recorder recorder;
    struct pp_counters counters;
    uint64_t paused_at[PP_MAX_METRICS];
    /* The iteration whose begin made the last read, so that the next file is all of it. */
    const struct pp_iteration *read_last_by;
    /* The end in progress. */
    struct {
        struct pp_call call;
        const uint64_t *totals;
        bool owns_file;
        bool paused;
    } ending;
    struct pp_calls *calls; /* the hooks', or NULL */
    struct pp_sampler *sampler;
    struct pp_thread_record *record; /* or NULL */
    uint64_t record_process;         /* the id of the process that made it */
    struct pp_extras *free_extras;
    struct pp_thread *next_free;
    struct pp_extras extras[PP_MAX_DEPTH];
    struct pp_call_paths paths;
    struct pp_stack_search search;
    char file[PP_PATH_SIZE];
};

extern PP_HIDDEN PP_THREAD_LOCAL struct pp_thread *pp_this_thread;
/* The same, while the clock alone is enough for its ordinary iterations; else NULL. */
extern PP_HIDDEN PP_THREAD_LOCAL struct pp_thread *pp_quick_thread;
/* The same, while the backend's own begin and end are. */
extern PP_HIDDEN PP_THREAD_LOCAL struct pp_thread *pp_counting_thread;

PP_INLINE struct pp_thread *pp_thread_of(struct pp_recorder *recorder)
{
    return (void *)((char *)recorder - offsetof(struct pp_thread, recorder));
}

PP_INLINE bool pp_thread_try_enter(struct pp_thread *thread)
{
    if (PP_UNLIKELY(thread->state != PP_THREAD_IDLE))
        return false;
    thread->state = (uintptr_t)__builtin_dwarf_cfa();
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

PP_INLINE void pp_thread_leave(struct pp_thread *thread)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->state = PP_THREAD_IDLE;
}

/* Sets the calling thread up if need be, and enters it; NULL, and counted, if it cannot. */
struct pp_thread *pp_thread_enter(void);
void pp_thread_update_quickness(struct pp_thread *thread);
/* The calling thread is done. */
void pp_thread_end(void);

void pp_threads_start(void);
void pp_threads_stop(void);
void pp_threads_forked(void);

#endif
