/* SPDX-License-Identifier: MIT */
#include "unwinder.h"

#include "arm_tables.h"
#include "base/host.h"
#include "detours.h"

struct pp_detours pp_detours;

static enum pp_step step(struct pp_unwinder *unwinder, struct pp_frame *frame,
                         struct pp_probe *stack, bool *is_signal)
{
    struct pp_registers *registers = &unwinder->registers;
    uintptr_t place = pp_frame_place(frame);
    struct pp_object object;
    struct pp_frame_entry entry;
    bool is_loaded = pp_object_at(place, &object);
#ifdef __arm__
    if (is_loaded)
        return pp_step_by_arm_table(&object, place & ~1U, registers, stack, &frame->function);
#endif
    struct pp_known_rules *known = is_loaded && !frame->interrupted ? unwinder->known : NULL;
    const struct pp_call_site *site = known ? pp_known_rules_find(known, &object, place) : NULL;
    if (site) {
        frame->function = site->entry.start;
        return pp_step_by_rules(&unwinder->rules, &site->entry, &site->rules, registers, stack);
    }
    bool has_entry = is_loaded && pp_eh_frame_find(&object, place, &entry);
    *is_signal = has_entry && entry.is_signal;
    if ((*is_signal || !has_entry) && pp_step_out_of_signal(registers, stack) == PP_STEP_CALLER) {
        *is_signal = true;
        return PP_STEP_CALLER;
    }
    if (has_entry) {
        frame->function = entry.start;
        const struct pp_frame_rules *rules = &unwinder->rules.now;
        if (!pp_find_rules(&unwinder->rules, &entry, place))
            return PP_STEP_FAILED;
        if (known && !*is_signal)
            pp_known_rules_add(known, &object, place, &entry, rules);
        return pp_step_by_rules(&unwinder->rules, &entry, rules, registers, stack);
    }
    /* Interrupted code may not have a frame yet, and the pointer would skip its caller. */
    return frame->interrupted && is_loaded ? PP_STEP_FAILED
                                           : pp_step_by_frame_pointer(registers, stack);
}

static bool follows_call(uintptr_t pc)
{
    struct pp_object object;
    uint8_t code[PP_CALL_BYTES];
    uintptr_t start = pc - sizeof(code);
    const ElfW(Phdr) *segment =
        pp_object_at(start, &object) ? pp_object_segment(&object, PT_LOAD, start) : NULL;
    if (segment && !(segment->p_flags & PF_X))
        return false;
    /* Code is known to be readable, but for the rare file that may only be executed. */
    struct pp_probe probe = {0};
    if (segment && segment->p_flags & PF_R)
        probe = (struct pp_probe){start, object.bias + segment->p_vaddr + segment->p_memsz};
    return pp_probe_read(&probe, start, code, sizeof(code)) && pp_ends_in_call(code);
}

/* A hook's jump has taken the place of a call among the function's first instructions. */
static bool follows_moved_call(const struct pp_frame *frame)
{
    enum { JUMP = 0xe9, FURTHEST = 12 };
    return pp_detours.size && frame->function && frame->pc - frame->function <= FURTHEST &&
           *(const uint8_t *)frame->function == JUMP;
}

/* makecontext() lets a fiber's function return to the start of one that ends the fiber. */
static bool starts_function(uintptr_t pc)
{
    struct pp_object object;
    struct pp_frame_entry entry;
    return pp_object_at(pc, &object) && pp_eh_frame_find(&object, pc, &entry) && entry.start == pc;
}

/* If we run right below `sp`, a signal's frame or one of ours has been written to its page. */
static struct pp_probe first_page(uintptr_t sp)
{
    enum { RED_ZONE_AND_PADDING = 256, NEAR = 4 * PP_SMALLEST_PAGE };
    uintptr_t page = sp / PP_SMALLEST_PAGE * PP_SMALLEST_PAGE;
    return sp - (uintptr_t)__builtin_frame_address(0) < NEAR && sp - page > RED_ZONE_AND_PADDING
               ? (struct pp_probe){page, page + PP_SMALLEST_PAGE}
               : (struct pp_probe){0};
}

size_t pp_unwind(struct pp_unwinder *unwinder, const mcontext_t *context, struct pp_frame *frames,
                 size_t capacity)
{
    struct pp_registers *registers = &unwinder->registers;
    pp_registers_from(registers, context);
    struct pp_probe stack = first_page(registers->values[PP_STACK_POINTER]);
    unwinder->whole = false;
    for (size_t count = 0; count < capacity; count++) {
        struct pp_frame *frame = &frames[count];
        if (registers->interrupted && pp_detours.leave)
            pp_detours.leave(registers);
        registers->pc = pp_real_return(registers->pc);
        *frame = (struct pp_frame){registers->pc, registers->values[PP_STACK_POINTER], 0,
                                   registers->interrupted};
        bool is_signal = false;
        enum pp_step result = step(unwinder, frame, &stack, &is_signal);
        /* A wrong table gives any word of the stack as a return address. */
        if (!frame->interrupted && !is_signal && !follows_call(frame->pc) &&
            !follows_moved_call(frame)) {
            unwinder->whole = starts_function(frame->pc);
            return count;
        }
        if (result != PP_STEP_CALLER) {
            unwinder->whole = result == PP_STEP_OUTERMOST;
            return count + 1;
        }
        uintptr_t sp = registers->values[PP_STACK_POINTER];
        if (!is_signal && (sp < frame->sp || (sp == frame->sp && !frame->interrupted)))
            return count + 1;
    }
    return capacity;
}

PP_NOINLINE size_t pp_unwind_here(struct pp_frame *frames, size_t capacity, bool *whole)
{
    /* Static, since a real-time thread's stack may be small. */
    static struct pp_unwinder unwinder;
    static ucontext_t context;
    size_t count = getcontext(&context) == 0
                       ? pp_unwind(&unwinder, &context.uc_mcontext, frames, capacity)
                       : 0;
    *whole = count && unwinder.whole;
    return count;
}
