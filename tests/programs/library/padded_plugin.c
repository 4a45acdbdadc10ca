/* SPDX-License-Identifier: MIT */
/* Builds with different PADs have their calls at the same places, but frames of different sizes. */
#ifndef PAD
#define PAD 256
#endif

void padded(void (*work)(void))
{
    char pad[PAD];
    __asm__ volatile("" : : "r"(pad) : "memory");
    work();
    __asm__ volatile("" : : "r"(pad) : "memory");
}
