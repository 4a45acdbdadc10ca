/* SPDX-License-Identifier: MIT */
/* Loops that look like spin-waits, but end by themselves. */
#include <sched.h>
#include <unistd.h>

static volatile int busy = 1;
static volatile int stop = 1;
static int word = 5;
static struct machine {
    volatile int state;
    int steps;
} machine;

__attribute__((noinline)) static void step(struct machine *at)
{
    if (at->state == 7)
        return;
    at->state = ++at->steps % 50 ? at->state : 0;
}

__attribute__((noinline)) void loops(void)
{
    for (int i = 0; i < 100 && busy; i++)
        __builtin_ia32_pause();
    for (volatile int i = 0; i < 10 && busy; i++)
        sched_yield();
    while (__atomic_add_fetch(&word, 1, __ATOMIC_RELAXED) < 40)
        __builtin_ia32_pause();
    while (__atomic_sub_fetch(&word, 1, __ATOMIC_RELAXED))
        __builtin_ia32_pause();
    for (int guess = 9; !__atomic_compare_exchange_n(&word, &guess, 5, 0, 0, 0);)
        continue;
    while (busy && !stop)
        continue;
    for (machine.state = 1; machine.state;)
        step(&machine);
    for (machine.state = 1; machine.state;)
        if (machine.state == 1)
            machine.state = ++machine.steps % 50 != 0;
}

int main(void)
{
    alarm(300); /* from here on, the tool looks for waits */
    sched_yield();
    loops();
    return 0;
}
