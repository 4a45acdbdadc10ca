/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "clocks.h"

#include <pub_tool_vkiscnums.h>

#include "decode.h"
#include "vgtool/workers/actors.h"
#include "vgtool/workers/workers.h"

enum {
    PASSES_OF_A_WAIT = 16,
    PASSES_OF_A_COUNTED_WAIT = 4096,
    READS_IN_A_PASS = 4,
    STEPS_OF_A_COUNTER = 6,
    STACK_WORDS = 256,
};

/* The registers, and then the top of the stack, at the last pass. */
static struct word {
    uint32_t value;
    uint32_t step;
    uint32_t equal_steps;
} words[PP_FLAGS + STACK_WORDS];

static bool is_counter(struct word *word, uint32_t value)
{
    uint32_t step = value - word->value;
    *word = (struct word){value, step, step && step == word->step ? word->equal_steps + 1 : 1};
    return word->equal_steps >= STEPS_OF_A_COUNTER;
}

/* A loop over items moves an index or a pointer by even steps, which no clock does for long. */
static bool counts_items(void)
{
    const uint32_t *stack = (const uint32_t *)VG_(get_SP)(pp_running.tid);
    size_t count = STACK_WORDS;
    while (count && !pp_is_readable((Addr)stack, count * sizeof(*stack)))
        count /= 2;
    bool counts = false;
    for (unsigned i = 0; i < PP_FLAGS; i++)
        counts |= is_counter(&words[i], (uint32_t)pp_running_register(PP_NUMBERED_REGISTER(i)));
    for (size_t i = 0; i < count; i++)
        counts |= is_counter(&words[PP_FLAGS + i], stack[i]);
    return counts;
}

static void on_clock_read(Addr instruction)
{
    struct pp_clock_reads *reads = &pp_running.spin.clock_reads;
    if (!pp_running.guest.growing_tracks)
        return;
    pp_running_sync_counters();
    uint64_t ran = pp_counter_value(&pp_running.guest, pp_driver.instruction_counter);
    if (ran - reads->ran > PP_LONGEST_LOOK) {
        *reads = (struct pp_clock_reads){.ran = ran};
        return;
    }
    reads->ran = ran;
    uint64_t place = pp_hash_step(pp_stack_digest(), instruction);
    if (place != reads->place) {
        if (!reads->place || ++reads->elsewhere == READS_IN_A_PASS)
            *reads = (struct pp_clock_reads){.place = place, .ran = ran};
        return;
    }
    reads->elsewhere = 0;
    reads->idle_passes = counts_items() ? 0 : reads->idle_passes + 1;
    if (++reads->passes >= PASSES_OF_A_COUNTED_WAIT || reads->idle_passes >= PASSES_OF_A_WAIT)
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
