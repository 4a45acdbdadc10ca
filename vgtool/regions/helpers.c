/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "helpers.h"

#include <pub_tool_stacktrace.h>

#include "engine/follow.h"
#include "engine/stack_switch.h"
#include "functions.h"
#include "vgtool/core/images.h"
#include "vgtool/core/threads.h"

void pp_on_call(struct pp_function *function, Addr resume, Addr sp, uint64_t raw)
{
    pp_follow_call(function, resume, sp, raw, &pp_running.guest);
}

void pp_on_indirect_call(Addr target, Addr resume, Addr sp, uint64_t raw)
{
    pp_follow_call(pp_function_called(target), resume, sp, raw, &pp_running.guest);
}

void pp_on_jump(struct pp_function *function, Addr resume, Addr sp, uint64_t raw)
{
    pp_follow_jump(function, resume, sp, raw, &pp_running.guest);
}

void pp_on_indirect_jump(Addr target, Addr resume, Addr sp, uint64_t raw)
{
    pp_follow_indirect_jump(target, resume, sp, raw, &pp_running.guest, pp_function_jumped_to);
}

void pp_on_return(Addr target, Addr sp, uint64_t raw)
{
    pp_follow_return(target, sp, raw, &pp_running.guest);
}

void pp_on_missed_bypass(Addr resume, uint64_t price)
{
    pp_stretches_charge_call(&pp_running.guest, resume, -(int64_t)price);
}

void pp_on_signal(void)
{
    pp_running_sync_counters();
    pp_enter_pending_handler();
    pp_signal_deliver(&pp_running.guest, VG_(get_IP)(pp_running.tid));
    pp_running.signal_pending = true;
}

void pp_enter_pending_handler(void)
{
    if (!pp_running.signal_pending)
        return;
    pp_running.signal_pending = false;
    pp_signal_enter_handler(&pp_running.guest, VG_(get_IP)(pp_running.tid),
                            VG_(get_SP)(pp_running.tid));
}

void pp_on_signal_return(void)
{
    /* The core has put back the shadow registers of before the signal. */
    pp_running_restore_counters();
    pp_signal_return(&pp_running.guest, VG_(get_IP)(pp_running.tid));
}

void pp_rebuild_shadow_stack(void)
{
    enum { MAX_FRAMES = 512 };
    static Addr ips[MAX_FRAMES];
    static Addr sps[MAX_FRAMES];
    pp_frames_pop_to(&pp_running.guest, 0, false);
    pp_running.signal_pending = false;
    for (UInt i = VG_(get_StackTrace)(pp_running.tid, ips, MAX_FRAMES, sps, NULL, 0); i > 1; i--) {
        Addr start = pp_function_start_before(ips[i - 2]);
        pp_frame_push(&pp_running.guest, pp_function_called(start ? start : ips[i - 2]),
                      ips[i - 1] + 1, sps[i - 1] - PP_RETURN_POPS);
    }
}
