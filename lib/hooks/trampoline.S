/* SPDX-License-Identifier: MIT */
/* A hooked function jumps to its stub, which pushes its site and comes to pp_hook_entry. That calls
 * the function from a thunk, and so gets its return. Each return address has a thunk of its own, so
 * the way back depends on no state: it holds on any thread or stack, and however often it is taken.
 *
 * Every register is kept, as a compiler may rely on those that it knows a callee to leave alone.
 * The words lie in the order of enum pp_word. */
#include "thunks.h"

#define SITE (17 * 8)
#define SLOT (18 * 8)

        .macro function name
        .globl \name
        .hidden \name
        .type \name, @function
        .p2align 6
\name:
        .cfi_startproc
        .endm

        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

        .macro save_integers
        mov %rdi, 0(%rsp)
        mov %rsi, 8(%rsp)
        mov %rdx, 16(%rsp)
        mov %rcx, 24(%rsp)
        mov %r8, 32(%rsp)
        mov %r9, 40(%rsp)
        mov %rax, 48(%rsp)
        mov %r10, 120(%rsp)
        mov %r11, 128(%rsp)
        .endm

/* Calls it with the words, and restores them. Its result is then in the flags and in %r11's word. */
        .macro call_and_restore name
        mov %rsp, %rdi
        push %rbp
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset %rbp, 0
        mov %rsp, %rbp
        .cfi_def_cfa_register %rbp
        and $-16, %rsp
        call \name
        leave
        .cfi_def_cfa %rsp, SLOT + 8
        .cfi_restore %rbp
        mov 128(%rsp), %r11
        mov %rax, 128(%rsp)
        test %rax, %rax
        mov 0(%rsp), %rdi
        mov 8(%rsp), %rsi
        mov 16(%rsp), %rdx
        mov 24(%rsp), %rcx
        mov 32(%rsp), %r8
        mov 40(%rsp), %r9
        mov 48(%rsp), %rax
        mov 120(%rsp), %r10
        .endm

        .text

function pp_hook_entry
        .cfi_def_cfa_offset 16
        sub $SITE, %rsp
        .cfi_def_cfa_offset SLOT + 8
        save_integers
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7
        movq %xmm\n, 56 + 8 * \n(%rsp)
        .endr
        call_and_restore pp_hook_entered
        /* The site's word now holds the function's own code. A signal spares the red zone. */
        jz 1f
        .cfi_remember_state
        add $SLOT + 8, %rsp
        .cfi_def_cfa_offset 0
        jmp *-24(%rsp)
        .cfi_restore_state
1:      add $SLOT, %rsp
        .cfi_def_cfa_offset 8
        jmp *-8(%rsp)
end pp_hook_entry

function pp_hook_return
        sub $SLOT, %rsp
        .cfi_def_cfa_offset SLOT + 8
        save_integers
        movq %xmm0, 56(%rsp)
        call_and_restore pp_hook_returned
        lea SLOT(%rsp), %rsp
        .cfi_def_cfa_offset 8
        jnz 1f
        ret
1:      jmp *-16(%rsp)
end pp_hook_return

/* Calls %rdi with %rsi and %rdx, and keeps the floating-point and vector registers. */
#define STATE_BYTES 2752
#define HEADER 512
/* x87, SSE, AVX, AVX-512 and APX: all that compiled code of ours or of the C library may touch. */
#define COMPONENTS 0x800e7
function pp_keeping_vectors
        push %rbp
        .cfi_def_cfa_offset 16
        .cfi_offset %rbp, -16
        mov %rsp, %rbp
        .cfi_def_cfa_register %rbp
        sub $STATE_BYTES, %rsp
        and $-64, %rsp
        mov %rdi, %r11
        mov %rsi, %rdi
        mov %rdx, %rsi
        cmpb $0, pp_has_xsave(%rip)
        je 1f
        xor %edx, %edx
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7
        mov %rdx, HEADER + 8 * \n(%rsp)
        .endr
        mov $COMPONENTS, %eax
        cmpb $0, pp_has_xsavec(%rip)
        je 3f
        xsavec64 (%rsp)
        jmp 4f
3:      xsave64 (%rsp)
4:      call *%r11
        mov %rax, %r11
        xor %edx, %edx
        mov $COMPONENTS, %eax
        xrstor64 (%rsp)
        mov %r11, %rax
        jmp 2f
1:      fxsave64 (%rsp)
        call *%r11
        fxrstor64 (%rsp)
2:      leave
        .cfi_def_cfa %rsp, 8
        ret
end pp_keeping_vectors

function pp_thunks
        .cfi_personality 0x1b, pp_hook_personality
        .cfi_def_cfa_offset 0
        /* The return address is what the thunk's `push` names: with t = rip & -16, it lies at
         * t + 10 + the 32 bits at t + 6. */
        .cfi_escape 0x10, 16, 13, 0x80, 0, 0x09, 0xf0, 0x1a, 0x23, 6, 0x12, 0x94, 4, 0x22, 0x23, 4
        /* The frame's address is rsp, or rsp + 8 once (rip & 15) >= 10. */
        .cfi_escape 0x0f, 11, 0x77, 0, 0x80, 0, 0x3f, 0x1a, 0x3a, 0x2a, 0x33, 0x24, 0x22
        .set index, 0
        .rept PP_THUNKS
        call *-16(%rsp)
        pushq pp_thunk_returns + 8 * index(%rip)
        .byte 0xe9
        .long pp_hook_return - . - 4
        int3
        .set index, index + 1
        .endr
end pp_thunks

        .section .note.GNU-stack, "", @progbits
