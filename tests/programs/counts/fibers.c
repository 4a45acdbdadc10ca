/* SPDX-License-Identifier: MIT */
/* Fibers that overlap in one region. Number n makes 1,000 * (n + 1) passes in each of its STEPS
 * steps. The first argument says who switches to the next: a scheduler, the fiber itself, or a
 * scheduler on a new thread each time. */
#include <peakprof.h>
#include <pthread.h>
#include <string.h>
#include <ucontext.h>

#include "../hand_counted.h"

enum { FIBERS = 3, STEPS = 4, STACK = 1 << 16 };

static ucontext_t home;
static ucontext_t fibers[FIBERS];
static ucontext_t generator;
static ucontext_t *consumer;
static int is_direct;
static peakprof_region *request;

SEPARATE void compute(long passes)
{
    __asm__ volatile(COUNT_DOWN : "+r"(passes) : : "cc");
}

SEPARATE void generate(void)
{
    for (;;) {
        LOOP(50);
        swapcontext(&generator, consumer);
    }
}

SEPARATE void await(int number)
{
    swapcontext(&fibers[number], is_direct ? &fibers[(number + 1) % FIBERS] : &home);
    NO_TAIL_CALL();
}

SEPARATE void serve(int number)
{
    compute(77777);
    peakprof_region_begin(request);
    peakprof_tag_int(number ? "later" : "first", number);
    for (int step = 0; step < STEPS; step++) {
        compute(1000L * (number + 1));
        swapcontext(consumer = &fibers[number], &generator);
        await(number);
    }
    peakprof_region_end(request);
    compute(77777);
    if (!is_direct || number + 1 < FIBERS)
        await(number);
}

static void prepare(ucontext_t *context, char *stack, void (*function)(void), int argument)
{
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    context->uc_link = &home;
    makecontext(context, function, 1, argument);
}

static void *run(void *fiber)
{
    swapcontext(&home, fiber);
    return NULL;
}

int main(int count, char **arguments)
{
    static char stacks[FIBERS + 1][STACK];
    const char *way = arguments[count - 1];
    is_direct = strcmp(way, "direct") == 0;
    request = peakprof_region_get("request");
    prepare(&generator, stacks[FIBERS], generate, 0);
    for (int i = 0; i < FIBERS; i++)
        prepare(&fibers[i], stacks[i], (void (*)(void))serve, i);
    PEAKPROF_SCOPE("all");
    for (int turn = 0; turn < (is_direct ? 1 : FIBERS * (STEPS + 1)); turn++) {
        pthread_t thread;
        if (strcmp(way, "threads") != 0)
            run(&fibers[turn % FIBERS]);
        else if (pthread_create(&thread, NULL, run, &fibers[turn % FIBERS]) == 0)
            pthread_join(thread, NULL);
    }
}
