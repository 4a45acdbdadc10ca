/* SPDX-License-Identifier: MIT */
/* What the watchers of a process's threads share. */
#ifndef WAITS_TARGET_H
#define WAITS_TARGET_H

#include "ledger.h"
#include "task.h"

struct target {
    struct live_view view;
    struct code_map map;
    struct ledger ledger;
    size_t stack_bytes; /* that are copied at once: as much as its stacks have needed */
};

/* Whether the process has used perf_event. It has our seccomp filters, which might kill for it. */
static inline bool target_allows_perf(const struct target *target)
{
    return target->view.process.cause_source == PP_CAUSES_PERF;
}

/* Tells whether the thread has stayed off the CPU since `call` was read. */
typedef bool stillness_test(void *context);
/* The call and the stack of a sleeping thread; false if it has moved meanwhile. */
bool target_sight(struct target *target, const struct system_call *call, stillness_test *is_still,
                  void *context, struct sighting *sighting);
/* For g_free(). `id` becomes the thread's if it measures, as the report may then know better. */
char *target_thread_name(const struct target *target, pid_t tid, pid_t *id);
/* Warns that the process cannot be looked at, for this `errno`. */
void target_note_refusal(struct target *target, int error);

#endif
