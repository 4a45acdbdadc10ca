/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "clocks.h"

#include <pub_tool_vkiscnums.h>

#include "vgtool/workers/actors.h"
#include "vgtool/workers/workers.h"

enum { READS_OF_A_WAIT = 16 };

static void on_clock_read(Addr instruction)
{
    struct pp_clock_reads *reads = &pp_running.spin.clock_reads;
    if (!pp_running.guest.growing_tracks)
        return;
    pp_running_sync_counters();
    uint64_t ran = pp_counter_value(&pp_running.guest, pp_driver.instruction_counter);
    uint64_t place =
        ran - reads->ran <= PP_LONGEST_LOOK ? pp_hash_step(pp_stack_digest(), instruction) : 0;
    *reads = (struct pp_clock_reads){place && place == reads->place ? reads->in_a_row + 1 : 1,
                                     place, ran};
    if (reads->in_a_row >= READS_OF_A_WAIT)
        pp_workers_on_busy_wait();
}

void pp_clocks_before_syscall(UInt number)
{
    if (number == __NR_clock_gettime || number == __NR_gettimeofday || number == __NR_time)
        on_clock_read(VG_(get_IP)(pp_running.tid));
}

void pp_clocks_instrument(struct pp_block *block, const IRDirty *call)
{
    if (VG_(strstr)(call->cee->name, PP_CLOCK_HELPER))
        PP_IR_CALL(block, NULL, on_clock_read, mkIRExprVec_1(pp_ir_word(block->instruction)));
}
