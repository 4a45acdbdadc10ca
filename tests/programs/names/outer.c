/* SPDX-License-Identifier: MIT */
#include "inner.h"

static void wrapper(void)
{
    middle(); /* at: wrapper */
    sink++;
}

__attribute__((noinline)) static void outer(void)
{
    wrapper(); /* at: outer */
    sink++;
}

int main(void)
{
    outer(); /* at: main */
    return 0;
}
