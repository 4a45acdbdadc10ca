/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "peers.h"

#include <pub_tool_threadstate.h>

struct pp_peer *pp_peers;
ThreadId pp_last_peer;
uint64_t pp_peers_ran;

struct pp_peer *pp_peer_add(ThreadId tid)
{
    if (!pp_peers)
        pp_peers = PP_NEW(struct pp_peer, VG_N_THREADS);
    pp_last_peer = PP_MAX(pp_last_peer, tid);
    pp_peers[tid] = (struct pp_peer){.state = PP_RUNS, .era = pp_peers[tid].era + 1};
    return &pp_peers[tid];
}

void pp_peer_note_progress(void)
{
    struct pp_peer *peer = pp_running_peer();
    uint64_t ran = pp_counter_value(&pp_running.guest, pp_driver.instruction_counter);
    if (ran <= peer->ran)
        return;
    pp_peers_ran += ran - peer->ran;
    peer->ran = ran;
    peer->last_ran = pp_peers_ran;
}

uint64_t pp_stack_digest(void)
{
    uint64_t digest = 1;
    for (uint32_t depth = 1; depth <= pp_running.guest.depth; depth++)
        digest = pp_hash_step(digest, pp_running.guest.frames[depth].resume);
    return digest;
}
