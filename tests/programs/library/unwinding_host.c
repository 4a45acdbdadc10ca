/* SPDX-License-Identifier: MIT */
/* A C program with a C++ library, and regions before and after main. */
#include "common.h"

int unwind_three_ways(void);

void measure(void)
{
    iterate("step", 10);
}

__attribute__((constructor)) static void before_main(void)
{
    iterate("constructor", 10);
}

__attribute__((destructor)) static void after_main(void)
{
    iterate("destructor", 10);
}

static void at_exit(void)
{
    iterate("atexit", 10);
}

int main(void)
{
    atexit(at_exit);
    printf("%d\n", unwind_three_ways());
}
