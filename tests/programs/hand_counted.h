/* SPDX-License-Identifier: MIT */
/* Assembly whose instructions can be counted by hand. */
#ifndef HAND_COUNTED_H
#define HAND_COUNTED_H

/* Exactly 1 + 2 * turns instructions. */
#define LOOP(turns)                                                                                \
    __asm__ volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" : : "i"(turns) : "ecx", "cc")

/* Keeps a function whole, and a call from being a jump. */
#define SEPARATE __attribute__((noinline, used)) static
#define NO_TAIL_CALL() __asm__ volatile("")

#endif
