/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system calls of base/host.h, on x86-64. The core wraps too few of them. */
#include "base/host.h"

long pp_host_syscall(long number, long a, long b, long c, long d, long e)
{
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth)
                     : "rcx", "r11", "memory");
    return number;
}

long pp_host_clone(int (*start)(void *unused), void *stack_top, int flags)
{
    enum { CLONE = 56, EXIT = 60 };
    long result = CLONE;
    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "call *%%rbx\n"
                     "mov %%eax, %%edi\n"
                     "mov %[exit], %%eax\n"
                     "syscall\n"
                     "1:"
                     : "+a"(result)
                     : "D"((long)flags), "S"(stack_top), "b"(start), [exit] "i"(EXIT)
                     : "rcx", "r11", "memory", "cc");
    return result;
}
