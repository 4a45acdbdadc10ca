/* SPDX-License-Identifier: MIT */
#include "pointer_calls.h"

#include "engine/calling_rules.h"
#include "engine/map.h"
#include "recorder/capture/session.h"
#include "tasks.h"

/* By the odd address of each instruction that has led to a function that is no handler. */
static struct pp_map ordinary_calls;

static void count_doubt(bool is_in_doubt)
{
    if (is_in_doubt)
        pp_incident(PP_UNCLEAR_INTERRUPT, NULL);
}

bool pointer_leads_to(const struct block *block, const struct function *handler)
{
    if (!handler->is_pointed_to || handler->handles_faults)
        return false;
    /* Both would come back to the next instruction. */
    count_doubt(block->last->is_conditional);
    return !handler->has_interrupted || !pp_map_get(&ordinary_calls, block->last->address | 1);
}

void pointer_note_call(const struct block *block, struct function *target)
{
    target->is_called_by_pointer = true;
    if (!target->handles_interrupts)
        pp_map_set(&ordinary_calls, block->last->address | 1, target);
}

const struct function *pointer_callee(void)
{
    const struct pp_guest_thread *guest = &cpu.task->guest;
    const struct pp_shadow_frame *first = &guest->frames[cpu.level->boundary + 1];
    for (const struct pp_shadow_frame *frame = pp_innermost_call(guest); frame <= guest->top;
         frame++) {
        const struct function *function = (const struct function *)frame->function;
        if (frame > first && function->is_called_by_pointer)
            return function;
    }
    return NULL;
}

void pointer_check_interrupt(const struct block *block, const struct block *next)
{
    if (block->last->flow == FLOW_INDIRECT_CALL)
        count_doubt(next->start == block->end && !block->last->is_conditional);
    else if (block->last->flow == FLOW_INDIRECT_JUMP)
        count_doubt(!level_may_go_on_with(cpu.task, cpu.level, next));
}

void pointer_check_return(const struct block *block, const struct block *next)
{
    pp_address expected = pp_innermost_call(&cpu.task->guest)->resume;
    count_doubt(expected && next->start != expected && !(block->traits & TRAIT_LOADS_SP) &&
                pointer_callee());
}

/* `callee` may have been the interrupt, and `entered` what the pointer led to. */
void pointer_check_handler(const struct function *callee, const struct function *entered)
{
    count_doubt(callee && (!entered->handles_interrupts ||
                           (callee->handles_interrupts && entered->is_pointed_to)));
}
