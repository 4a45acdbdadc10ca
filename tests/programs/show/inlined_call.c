/* SPDX-License-Identifier: MIT */
/* Prints the address of a function, and one inside its call from an inlined function. */
#include <stdio.h>

static void *volatile return_address;

static __attribute__((noinline)) void callee(void)
{
    return_address = __builtin_return_address(0);
}

static inline __attribute__((always_inline)) void inlined(void)
{
    callee();
}

int main(void)
{
    inlined();
    printf("%p %p\n", (void *)callee, (char *)return_address - 1);
}
