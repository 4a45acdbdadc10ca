/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "actors.h"

#include <pub_tool_threadstate.h>

struct pp_actor *pp_actors;
ThreadId pp_last_actor;
uint64_t pp_actors_ran;

struct pp_actor *pp_actor_add(ThreadId tid)
{
    if (!pp_actors)
        pp_actors = PP_NEW(struct pp_actor, VG_N_THREADS);
    pp_last_actor = PP_MAX(pp_last_actor, tid);
    pp_actors[tid] = (struct pp_actor){.state = PP_RUNS, .era = pp_actors[tid].era + 1};
    return &pp_actors[tid];
}

void pp_actor_note_progress(void)
{
    struct pp_actor *actor = pp_running_actor();
    uint64_t ran = pp_counter_value(&pp_running.guest, pp_driver.instruction_counter);
    if (ran <= actor->ran)
        return;
    pp_actors_ran += ran - actor->ran;
    actor->ran = ran;
    actor->last_ran = pp_actors_ran;
}

uint64_t pp_stack_digest(void)
{
    uint64_t digest = 1;
    for (uint32_t depth = 1; depth <= pp_running.guest.depth; depth++)
        digest = pp_hash_step(digest, pp_running.guest.frames[depth].resume);
    return digest;
}
