/* SPDX-License-Identifier: MIT */
/* Each region leaves functions in an unusual way, and then calls `next`. */
#include <peakprof.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "hand_counted.h"

#define FUNCTION(name, body)                                                                       \
    SEPARATE void name(void)                                                                       \
    {                                                                                              \
        body;                                                                                      \
        NO_TAIL_CALL();                                                                            \
    }

#define IN_REGION(name, call)                                                                      \
    for (int i = 0; i < 3; i++) {                                                                  \
        PEAKPROF_BEGIN(name);                                                                      \
        call;                                                                                      \
        next();                                                                                    \
        PEAKPROF_END(name);                                                                        \
    }

FUNCTION(next, LOOP(100))
FUNCTION(work, LOOP(1000))

/* Written in assembly so that they are jumps at any optimisation level. */
#define ASSEMBLY(name, code)                                                                       \
    void name(void);                                                                               \
    __asm__(".text; .type " #name ", @function; " #name ": " code "; .size " #name ", . - " #name)

#ifdef __aarch64__
ASSEMBLY(tail_caller, "b work");
ASSEMBLY(indirect_tail_caller, "adr x16, tail_caller; br x16");
ASSEMBLY(circle, "mov w0, #2000; b ping");
ASSEMBLY(ping, "sub w0, w0, #1; b pong");
ASSEMBLY(pong, "cmp w0, #0; b.ne ping; ret");
ASSEMBLY(has_cold_part, "cmp w0, w0; b.eq has_cold_part.cold; .Lwarm: ret");
__asm__(".type has_cold_part.cold, @function; has_cold_part.cold: str x30, [sp, #-16]!; bl work;"
        "ldr x30, [sp], #16; b .Lwarm; .size has_cold_part.cold, . - has_cold_part.cold");
#else
ASSEMBLY(tail_caller, "jmp work");
ASSEMBLY(indirect_tail_caller, "lea tail_caller(%rip), %rax; jmp *%rax");
ASSEMBLY(circle, "mov $2000, %edi; jmp ping");
ASSEMBLY(ping, "dec %edi; jmp pong");
ASSEMBLY(pong, "test %edi, %edi; jnz ping; ret");
ASSEMBLY(has_cold_part, "xor %eax, %eax; jz has_cold_part.cold; .Lwarm: ret");
__asm__(".type has_cold_part.cold, @function; has_cold_part.cold: push %rax; call work; pop %rax;"
        "jmp .Lwarm; .size has_cold_part.cold, . - has_cold_part.cold");
#endif

FUNCTION(calls_libc, (void)!getppid(); next())

static sigjmp_buf landing;
FUNCTION(jumps, siglongjmp(landing, 1))
FUNCTION(calls_jumper, jumps())
FUNCTION(catches_jump, if (!sigsetjmp(landing, 1)) calls_jumper(); next())

SEPARATE void handler(int number)
{
    work();
    if (number != SIGUSR1)
        siglongjmp(landing, 1);
    NO_TAIL_CALL();
}
FUNCTION(raises, raise(SIGUSR1); next())
FUNCTION(crashes, *(volatile int *)8 = 0)
FUNCTION(leaves_handler, if (!sigsetjmp(landing, 1)) raise(SIGUSR2); next())
FUNCTION(survives_fault, if (!sigsetjmp(landing, 1)) crashes(); next())

static ucontext_t scheduler_context;
static ucontext_t fiber_context;
FUNCTION(yield, swapcontext(&fiber_context, &scheduler_context))
FUNCTION(after_yield, LOOP(500))
FUNCTION(fiber, work(); yield(); after_yield())
FUNCTION(first_slice, swapcontext(&scheduler_context, &fiber_context); next())
FUNCTION(second_slice, swapcontext(&scheduler_context, &fiber_context); next(); NO_TAIL_CALL())

SEPARATE void scheduler(void *stack, size_t size)
{
    getcontext(&fiber_context);
    fiber_context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fiber_context.uc_link = &scheduler_context;
    makecontext(&fiber_context, fiber, 0);
    first_slice();
    second_slice();
    NO_TAIL_CALL();
}

SEPARATE void *on_thread(void *unused)
{
    IN_REGION("thread", work())
    return unused;
}

SEPARATE void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        descend(depth - 1);
    else
        work();
    NO_TAIL_CALL();
}

/* Every path through these two is another node. */
SEPARATE void left(int depth);
SEPARATE void right(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth) {
        right(depth - 1);
        left(depth - 1);
    }
    NO_TAIL_CALL();
}

SEPARATE void left(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
    NO_TAIL_CALL();
}

FUNCTION(starts_frame, PEAKPROF_BEGIN("unscoped"))
FUNCTION(ends_frame, PEAKPROF_END("unscoped"))

int main(int count, char **arguments)
{
    static char distant_stack[1 << 16];
    static char signal_stack[1 << 16];
    char local_stack[1 << 15];
    (void)arguments;
    if (count > 1) {
        PEAKPROF_SCOPE("wide");
        left(18);
        return 0;
    }
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof(signal_stack)}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler}, NULL);

    IN_REGION("tail", indirect_tail_caller())
    IN_REGION("circle", circle())
    IN_REGION("cold", has_cold_part())
    IN_REGION("plt", calls_libc())
    IN_REGION("longjmp", catches_jump())
    IN_REGION("signal", raises())
    IN_REGION("signal and longjmp", leaves_handler())
    IN_REGION("fault", survives_fault())
    IN_REGION("fiber", scheduler(distant_stack, sizeof(distant_stack)))
    IN_REGION("fiber on the stack", scheduler(local_stack, sizeof(local_stack)))
    IN_REGION("deep", descend(700))
    starts_frame();
    work();
    ends_frame();

    pthread_t thread;
    pthread_create(&thread, NULL, on_thread, NULL);
    pthread_join(thread, NULL);
    return 0;
}
