/* SPDX-License-Identifier: MIT */
#include "registers.h"

#include <signal.h>
#include <string.h>

#if defined(__x86_64__)

void pp_registers_from(struct pp_registers *registers, const mcontext_t *context)
{
    static const uint8_t places[PP_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < PP_REGISTER_COUNT; i++)
        registers->values[i] = (uintptr_t)context->gregs[places[i]];
    registers->pc = (uintptr_t)context->gregs[REG_RIP];
    registers->interrupted = true;
}

bool pp_ends_in_call(const uint8_t *code)
{
    enum { DIRECT = 0xe8, DIRECT_SIZE = 5, INDIRECT = 0xff, INDIRECT_KIND = 2 };
    bool found = code[PP_CALL_BYTES - DIRECT_SIZE] == DIRECT;
    for (int at = 1; at < PP_CALL_BYTES - 1; at++)
        found |= code[at] == INDIRECT && (code[at + 1] >> 3 & 7) == INDIRECT_KIND;
    return found;
}

bool pp_code_jumps_to(uintptr_t start, uintptr_t end, uintptr_t target)
{
    enum { SHORT = 0xeb, NEAR = 0xe9 };
    for (uintptr_t at = start; at + 2 <= end; at++) {
        const uint8_t *code = (const uint8_t *)at;
        int32_t offset;
        if (code[0] == SHORT && at + 2 + (uintptr_t)(intptr_t)(int8_t)code[1] == target)
            return true;
        if (code[0] == NEAR && at + 5 <= end && memcpy(&offset, code + 1, sizeof(offset)) &&
            at + 5 + (uintptr_t)(intptr_t)offset == target)
            return true;
    }
    return false;
}

#elif defined(__aarch64__)

void pp_registers_from(struct pp_registers *registers, const mcontext_t *context)
{
    memcpy(registers->values, context->regs, sizeof(context->regs));
    registers->values[PP_STACK_POINTER] = context->sp;
    registers->pc = context->pc;
    registers->interrupted = true;
}

bool pp_ends_in_call(const uint8_t *code)
{
    uint32_t last;
    memcpy(&last, code + PP_CALL_BYTES - sizeof(last), sizeof(last));
    return last >> 26 == 0x25 || (last & 0xfefff000) == 0xd63f0000; /* bl, or a kind of blr */
}

bool pp_code_jumps_to(uintptr_t start, uintptr_t end, uintptr_t target)
{
    for (uintptr_t at = start; at < end; at += 4)
        if (*(const uint32_t *)at == (0x14000000 | ((target - at) >> 2 & 0x3ffffff)))
            return true;
    return false;
}

enum pp_step pp_step_out_of_signal(struct pp_registers *registers, struct pp_probe *stack)
{
    const uint64_t call_sigreturn = 0xd4000001d2801168; /* mov x8, #139; svc #0 */
    uint64_t code;
    uintptr_t saved = registers->values[PP_STACK_POINTER] + sizeof(siginfo_t) +
                      offsetof(ucontext_t, uc_mcontext.regs);
    if (!pp_probe_read(&(struct pp_probe){0}, registers->pc, &code, sizeof(code)) ||
        code != call_sigreturn ||
        !pp_probe_read(stack, saved, registers->values, sizeof(registers->values)) ||
        !pp_probe_read(stack, saved + sizeof(registers->values), &registers->pc, sizeof(uintptr_t)))
        return PP_STEP_FAILED;
    registers->interrupted = true;
    return PP_STEP_CALLER;
}

#else

void pp_registers_from(struct pp_registers *registers, const mcontext_t *context)
{
    *registers = (struct pp_registers){.interrupted = true};
#ifdef __arm__
    memcpy(registers->values, (const char *)context + offsetof(mcontext_t, arm_r0),
           sizeof(registers->values));
    registers->pc = context->arm_pc;
#else
    (void)context;
#endif
}

bool pp_ends_in_call(const uint8_t *code)
{
    (void)code;
    return true;
}

bool pp_code_jumps_to(uintptr_t start, uintptr_t end, uintptr_t target)
{
    (void)start, (void)end, (void)target;
    return false;
}

#endif

uintptr_t pp_plain_code_address(uintptr_t address)
{
#ifdef __aarch64__
    address &= ((uintptr_t)1 << 48) - 1;
#endif
    return address;
}

#ifndef __aarch64__
enum pp_step pp_step_out_of_signal(struct pp_registers *registers, struct pp_probe *stack)
{
    (void)registers, (void)stack;
    return PP_STEP_FAILED;
}
#endif

enum pp_step pp_step_by_frame_pointer(struct pp_registers *registers, struct pp_probe *stack)
{
#if defined(__x86_64__) || defined(__aarch64__)
    enum { LARGEST_FRAME = 1 << 20 };
    uintptr_t frame = registers->values[PP_FRAME_POINTER];
    uintptr_t saved[2];
    if (frame - registers->values[PP_STACK_POINTER] > LARGEST_FRAME || frame % sizeof(frame) ||
        !pp_probe_read(stack, frame, saved, sizeof(saved)))
        return PP_STEP_FAILED;
    registers->values[PP_FRAME_POINTER] = saved[0];
    registers->values[PP_STACK_POINTER] = frame + sizeof(saved);
    registers->pc = pp_plain_code_address(saved[1]);
    registers->interrupted = false;
    return PP_STEP_CALLER;
#else
    (void)registers, (void)stack;
    return PP_STEP_FAILED;
#endif
}
