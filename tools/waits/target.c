/* SPDX-License-Identifier: MIT */
#include "target.h"

#include <errno.h>

#include "system_call.h"

enum { FIRST_COPY = 32 * 1024, LARGEST_COPY = 128 * 1024, SPARE_BYTES = 2048 };

bool target_sight(struct target *target, const struct system_call *call, stillness_test *is_still,
                  void *context, struct sighting *sighting)
{
    static uint8_t bytes[LARGEST_COPY];
    size_t wanted = target->stack_bytes ? target->stack_bytes : FIRST_COPY;
    struct stack_copy stack = {.map = &target->map,
                               .address = call->sp,
                               .bytes = bytes,
                               .size = code_map_read(&target->map, call->sp, bytes, wanted),
                               .stands_still = true};
    if (!stack.size || !is_still(context))
        return false;
    struct walk walk = {0};
    walk_sleeper(&walk, &stack, call->pc, call->number >= 0);
    target->stack_bytes = (size_t)MAX(
        target->stack_bytes, MIN(MIN(walk.depth, LARGEST_COPY) + SPARE_BYTES, LARGEST_COPY));
    if (stack.went_beyond && !is_still(context)) {
        stack.stands_still = false;
        walk_sleeper(&walk, &stack, call->pc, call->number >= 0);
    }
    *sighting = (struct sighting){system_call_name(call), ledger_stack(&target->ledger, &walk)};
    return true;
}

char *target_thread_name(const struct target *target, pid_t tid, pid_t *id)
{
    const struct live_view *view = &target->view;
    *id = 0;
    for (guint i = 0; i < view->threads->len; i++) {
        const struct pp_thread_record *record = LIVE_RECORD(view, view->threads, i);
        if (PP_ACQUIRE(record->thread_id) == (uint32_t)tid && record->name[0])
            return g_strndup(record->name, sizeof(record->name));
        if (PP_LOAD(record->thread_id) == (uint32_t)tid)
            *id = tid;
    }
    struct task task = task_of(target->map.pid, tid);
    char *name = tid == task.pid ? g_strdup("main") : task_name(&task);
    if (name)
        *id = 0;
    return name ? name : g_strdup_printf("tid %d", (int)tid);
}

void target_note_refusal(struct target *target, int error)
{
    ledger_warn(
        &target->ledger,
        error == EACCES || error == EPERM
            ? "waits are missing, as the system forbids looking into a process. It must "
              "be dumpable (no set-id or change of user, unless peakprof-run is root), and "
              "kernel.yama.ptrace_scope must be 0, or 1 if it has not left its parent"
        : error == EMFILE || error == ENFILE
            ? "waits are missing, as peakprof-run ran out of descriptors; raise `ulimit -Hn`"
            : "waits are missing, as this system's /proc does not show what a thread "
              "waits for");
}
