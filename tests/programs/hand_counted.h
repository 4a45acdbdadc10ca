/* SPDX-License-Identifier: MIT */
/* Assembly whose instructions can be counted by hand. */
#ifndef HAND_COUNTED_H
#define HAND_COUNTED_H

/* COUNT_DOWN takes two instructions for each turn, and LOOP exactly 1 + 2 * turns on x86-64 and
 * arm64. */
#ifdef __x86_64__
#define COUNT_DOWN "1: dec %0; jnz 1b"
#define LOOP(turns)                                                                                \
    __asm__ volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" : : "i"(turns) : "ecx", "cc")
#elif defined(__aarch64__)
#define COUNT_DOWN "1: subs %0, %0, #1\n bne 1b"
#define LOOP(turns)                                                                                \
    __asm__ volatile("ldr w9, =%0\n 1: subs w9, w9, #1\n bne 1b" : : "i"(turns) : "x9", "cc")
#else
#define COUNT_DOWN "1: subs %0, %0, #1\n bne 1b"
#define LOOP(turns) __asm__ volatile(COUNT_DOWN : "+r"((long){turns}) : : "cc")
#endif

/* Keeps a function whole, and a call from being a jump. */
#define SEPARATE __attribute__((noinline, used)) static
#define NO_TAIL_CALL() __asm__ volatile("")

#endif
