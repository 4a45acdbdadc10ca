/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system calls of base/host.h, on arm64. The core wraps too few of them. */
#include "base/host.h"

long pp_host_syscall(long number, long a, long b, long c, long d, long e)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
    return x0;
}

long pp_host_clone(int (*start)(void *unused), void *stack_top, int flags)
{
    enum { CLONE = 220, EXIT = 93 };
    register long x8 __asm__("x8") = CLONE;
    register long x0 __asm__("x0") = flags;
    register void *x1 __asm__("x1") = stack_top;
    __asm__ volatile("svc #0\n"
                     "cbnz x0, 1f\n"
                     "blr %[start]\n"
                     "mov x8, %[exit]\n"
                     "svc #0\n"
                     "1:"
                     : "+&r"(x0)
                     : "r"(x8), "r"(x1), [start] "r"(start), [exit] "i"(EXIT)
                     : "memory", "cc");
    return x0;
}
