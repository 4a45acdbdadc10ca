/* SPDX-License-Identifier: MIT */
/* Each processor's registers, by their DWARF numbers. */
#ifndef PP_REGISTERS_H
#define PP_REGISTERS_H

#include <ucontext.h>

#include "memory_probe.h"

#if defined(__x86_64__)
enum { PP_FRAME_POINTER = 6, PP_STACK_POINTER = 7, PP_REGISTER_COUNT = 17 };
#elif defined(__aarch64__)
enum {
    PP_FRAME_POINTER = 29,
    PP_LINK_REGISTER = 30,
    PP_STACK_POINTER = 31,
    PP_REGISTER_COUNT = 32
};
#elif defined(__arm__)
enum { PP_STACK_POINTER = 13, PP_LINK_REGISTER = 14, PP_REGISTER_COUNT = 16 };
#else
enum { PP_STACK_POINTER, PP_REGISTER_COUNT };
#endif

/* Those of one frame. */
struct pp_registers {
    uintptr_t pc;
    bool interrupted; /* `pc` is the next instruction to run, and no return address */
    uintptr_t values[PP_REGISTER_COUNT];
};

enum pp_step { PP_STEP_FAILED, PP_STEP_CALLER, PP_STEP_OUTERMOST };

void pp_registers_from(struct pp_registers *registers, const mcontext_t *context);
/* Without a signature in its upper bits. */
uintptr_t pp_plain_code_address(uintptr_t address);

/* `code` are the PP_CALL_BYTES that precede a return address. */
enum { PP_CALL_BYTES = 8 };
bool pp_ends_in_call(const uint8_t *code);
/* Whether the function at `start` has a direct jump to `target`; it may see one that is none. */
bool pp_code_jumps_to(uintptr_t start, uintptr_t end, uintptr_t target);

/* For code that has no unwind table. */
enum pp_step pp_step_by_frame_pointer(struct pp_registers *registers, struct pp_probe *stack);
/* Out of a signal's return code that has no usable table; fails anywhere else. */
enum pp_step pp_step_out_of_signal(struct pp_registers *registers, struct pp_probe *stack);

#endif
