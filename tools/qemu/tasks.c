/* SPDX-License-Identifier: MIT */
#include "tasks.h"

#include <string.h>

#include "engine/capture.h"
#include "engine/shadow_stack.h"

/* A task's registers are saved and loaded within this many bytes of one another. */
enum { CONTEXT_BYTES = 64 };

struct processor cpu;

static struct task *tasks[MOST_TASKS];
static size_t task_count;
static struct recorders of_interrupts = {.name = "interrupts"};
static uint32_t last_serial;

static void leave_task(void)
{
    if (!cpu.task)
        return;
    cpu.task->own.traits = cpu.traits;
    pp_counters_freeze(&cpu.task->guest);
}

static void enter_task(struct task *task)
{
    cpu.task = task;
    cpu.level = &task->own;
    cpu.traits = task->own.traits;
}

/* `worker`, `worker-2`, ... */
static void name_task(struct task *task, struct function *function)
{
    char *name = task->recorders.name;
    g_snprintf(name, PP_THREAD_NAME_SIZE, "%.50s", function->name ? function->name : "task");
    if (++function->tasks > 1)
        g_snprintf(name + strlen(name), sizeof("-1024"), "-%u", function->tasks);
}

bool task_start(uint32_t address)
{
    if (task_count == MOST_TASKS)
        return false;
    leave_task();
    struct task *task = tasks[task_count++] = PP_NEW(struct task, 1);
    struct function *function = function_around(address);
    if (task_count > 1)
        name_task(task, function);
    enter_task(task);
    pp_guest_thread_init(&task->guest);
    pp_driver.sync_counters(&task->guest);
    pp_frame_push(&task->guest, &function->base, 0, 0);
    pp_frame_start(&task->guest);
    return true;
}

void task_resume(struct task *task)
{
    if (task == cpu.task)
        return;
    leave_task();
    enter_task(task);
    pp_counters_thaw(&task->guest);
}

static bool may_return_to(const struct pp_guest_thread *guest, uint32_t address)
{
    for (const struct pp_shadow_frame *frame = guest->top; frame > guest->frames; frame--)
        if (!(frame->flags & PP_FRAME_BOUNDARY) && frame->resume == address)
            return true;
    return false;
}

bool level_may_go_on_with(const struct task *task, const struct level *level,
                          const struct block *next)
{
    const struct block *block = level->unfinished;
    if (!block)
        return next->start == level->goes_on_at || may_return_to(&task->guest, next->start);
    const struct instruction *last = block->last;
    if (block_runs_into(block, next))
        return true;
    switch (last->flow) {
    case FLOW_RETURN:
        return may_return_to(&task->guest, next->start);
    case FLOW_INDIRECT_CALL:
        return next->begins != NULL;
    case FLOW_INDIRECT_JUMP:
        return next->begins || function_around(next->start) == function_around(last->address);
    default:
        return last->flow != FLOW_ON && next->start == last->target;
    }
}

/* Tasks often wait at one address, but never with their registers in one place. */
struct task *task_find(const struct block *next, uint32_t loaded_at)
{
    struct task *best = NULL;
    uint32_t least = UINT32_MAX;
    for (size_t i = 0; i < task_count; i++) {
        struct task *task = tasks[i];
        uint32_t distance = loaded_at && task->saved_at
                                ? MAX(loaded_at, task->saved_at) - MIN(loaded_at, task->saved_at)
                                : CONTEXT_BYTES - (task == cpu.task);
        /* Of equals, the later one has taken over the stack of one that has ended. */
        if (distance <= least && level_may_go_on_with(task, &task->own, next)) {
            best = task;
            least = distance;
        }
    }
    return next->begins && least > CONTEXT_BYTES ? NULL : best;
}

void level_push(uint32_t address)
{
    struct pp_guest_thread *guest = &cpu.task->guest;
    struct level *outer = cpu.level;
    pp_driver.sync_counters(guest);
    /* A pause holds for the iterations that are open, and not for the handler's own. */
    if (outer->pauses) {
        memcpy(outer->paused_at, guest->frozen_at, sizeof(outer->paused_at));
        outer->paused_tracks = g_steal_pointer(&guest->tracks);
        for (uint32_t i = 0; i < outer->pauses; i++)
            pp_counters_thaw(guest);
    }
    pp_signal_deliver(guest, address);
    if (!outer->inner)
        outer->inner = PP_NEW(struct level, 1);
    outer->traits = cpu.traits;
    cpu.traits = 0;
    cpu.level = outer->inner;
    cpu.level->outer = outer;
    cpu.level->boundary = guest->depth;
}

void level_pop(void)
{
    struct pp_guest_thread *guest = &cpu.task->guest;
    pp_frames_pop_to(guest, cpu.level->boundary - 1, true);
    struct level *level = cpu.level = cpu.level->outer;
    cpu.traits = level->traits;
    if (level->pauses) {
        for (uint32_t i = 0; i < level->pauses; i++)
            pp_counters_freeze(guest);
        memcpy(guest->frozen_at, level->paused_at, sizeof(level->paused_at));
        guest->tracks = level->paused_tracks;
    }
}

struct recorders *running_recorders(void)
{
    return cpu.level->outer ? &of_interrupts : &cpu.task->recorders;
}

struct pp_recorder *running_recorder(enum opener opener)
{
    struct recorders *recorders = running_recorders();
    if (PP_UNLIKELY(!recorders->of[opener])) {
        if (!recorders->serial && recorders != &tasks[0]->recorders)
            recorders->serial = ++last_serial;
        recorders->of[opener] = PP_NEW(struct pp_recorder, 1);
        pp_recorder_init(recorders->of[opener], &pp_track_hooks, recorders->serial,
                         recorders->name[0] ? recorders->name : NULL);
    }
    return recorders->of[opener];
}

bool any_recorder(bool (*holds)(struct pp_recorder *recorder))
{
    for (size_t i = 0; i <= task_count; i++) {
        const struct recorders *each = i < task_count ? &tasks[i]->recorders : &of_interrupts;
        for (enum opener opener = 0; opener < OPENERS; opener++)
            if (each->of[opener] && holds(each->of[opener]))
                return true;
    }
    return false;
}
