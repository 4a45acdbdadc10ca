/* SPDX-License-Identifier: MIT */
/* Prints, for each region, how many frames another unwinder finds at its end. */
#include <alloca.h>
#include <cstdio>
#include <initializer_list>
#include <ucontext.h>

#ifndef STATIC
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#endif

#include "common.h"

extern "C" {

NAMED void mark(const char *name)
{
#ifndef STATIC /* where libunwind finds no table */
    unw_context_t context;
    unw_cursor_t cursor;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    int depth = 1;
    while (unw_step(&cursor) > 0)
        depth++;
    printf("%s %d\n", name, depth);
#endif
    iterate(name, 10);
    KEEP_FRAME();
}

NAMED void realigned(int size)
{
    alignas(256) volatile char aligned[512];
    volatile char *varying = static_cast<char *>(alloca(size));
    aligned[0] = varying[0] = 1;
    mark("realigned");
    aligned[1] = varying[0];
}

NAMED int compare(const void *a, const void *b)
{
    mark("callback");
    return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

NAMED void handle(int)
{
    mark("handler");
    KEEP_FRAME();
}

NAMED void *in_thread(void *unused)
{
    mark("thread");
    KEEP_FRAME();
    return unused;
}

NAMED void in_fiber()
{
    iterate("fiber", 10);
    KEEP_FRAME();
}

#ifdef __x86_64__
/* Its table claims that the return address is on top of the stack, where `garbage` is. */
void lying(void (*function)(), long garbage);
__asm__(".text; .type lying, @function; lying: .cfi_startproc; push %rsi; call *%rdi; pop %rsi;"
        "ret; .cfi_endproc; .size lying, . - lying");

NAMED void under_lie()
{
    iterate("lie", 3000000);
    KEEP_FRAME();
}
#endif
}

int main(int count, char **)
{
    static char stack[1 << 17];
    static ucontext_t home;
    static ucontext_t fiber;
    int pair[] = {2, 1};
    realigned(100 * count);
    qsort(pair, 2, sizeof(*pair), compare);
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    join(spawn(in_thread, 0));
    getcontext(&fiber);
    fiber.uc_stack = {stack, 0, sizeof(stack)};
    fiber.uc_link = &home;
    makecontext(&fiber, in_fiber, 0);
    swapcontext(&home, &fiber);
#ifdef __x86_64__
    for (long garbage : {0L, 12345L, -8L, (long)stack, (long)&main + 1, 1L << 46})
        lying(under_lie, garbage);
#endif
}
