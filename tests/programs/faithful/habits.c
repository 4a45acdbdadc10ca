/* SPDX-License-Identifier: MIT */
/* Does what its argument names, in the region "step", and prints what came of it. */
#include <fcntl.h>
#include <fenv.h>
#include <math.h>
#include <peakprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <xmmintrin.h>

enum { PAGE = 4096, FLUSH = 0x8040 };

static volatile double zero = 0, one = 1, three = 3, tiny = 0x1p-1022, sink;
static const char *argument;

static void *show_modes(void *where)
{
    printf("%s: %x %x %a %a\n", (char *)where, _mm_getcsr() & ~0x3fU, fegetround(), one / three,
           tiny / three);
    return NULL;
}

static void show_in_handler(int number, siginfo_t *information, void *context)
{
    (void)number, (void)information;
    show_modes("handler");
    ((ucontext_t *)context)->uc_mcontext.fpregs->mxcsr ^= 0x8000;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
}

static void fiber(void)
{
    show_modes("fiber");
}

static void modes(void)
{
    static _Alignas(64) unsigned area[128];
    static char stack[1 << 16];
    static ucontext_t here;
    static ucontext_t there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    there.uc_link = &here;
    makecontext(&there, fiber, 0);
    __asm__ volatile("fxsave %0" : "=m"(area));
    area[6] |= FLUSH;
    __asm__ volatile("fxrstor %0" : : "m"(area) : "memory");
    show_modes("restored");
    fesetround(FE_UPWARD);
    pthread_t thread;
    pthread_create(&thread, NULL, show_modes, "thread");
    pthread_join(thread, NULL);
    swapcontext(&here, &there);
    show_modes("after the fiber");
    handle(SIGUSR1, show_in_handler);
    raise(SIGUSR1);
    show_modes("after the handler");
    fenv_t saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    show_modes("default");
    fesetenv(&saved);
    show_modes("saved");
}

static _Alignas(PAGE) char page[PAGE];
static int file;

static void repair(int number, siginfo_t *information, void *context)
{
    (void)information;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    printf("signal %d, rsi %lld\n", number, registers[REG_RSI]);
    registers[REG_RCX] = 7;
    if (mprotect(page, PAGE, PROT_READ | PROT_WRITE) || ftruncate(file, PAGE))
        abort();
}

static void touch(const char *address, long divisor)
{
    long count = 0;
    __asm__ volatile("inc %0; mov (%2), %%al; inc %0; mov $70, %%eax; cqo; idiv %1; mov %%rax, %1;"
                     "inc %0"
                     : "+S"(count), "+c"(divisor)
                     : "D"(address)
                     : "rax", "rdx", "cc", "memory");
    printf("%ld %ld\n", count, divisor);
}

static void faults(void)
{
    file = memfd_create("empty", 0);
    handle(SIGSEGV, repair);
    handle(SIGBUS, repair);
    handle(SIGFPE, repair);
    touch(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0), 1);
    mprotect(page, PAGE, PROT_NONE);
    touch(page, 1);
    touch(page, 0);
}

__asm__(".text; .p2align 4; constant: mov $1, %eax; ret");
int constant(void);

static void rewrites(void)
{
    int fd = open("code", O_RDWR | O_CREAT, 0600);
    if (write(fd, "\xb8\0\0\0\0\xc3", 6) != 6)
        abort();
    char *view = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, fd, 0);
    int (*mapped)(void) = (int (*)(void))mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    char *own = (char *)constant;
    char *own_page = own - (size_t)own % PAGE;
    for (char value = 2; value < 5; value++) {
        view[1] = value;
        printf("view %d\n", mapped());
        printf("write %zd", pwrite(fd, &value, 1, 2));
        printf(" %d\n", mapped());
        mprotect(own_page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
        own[1] = value;
        mprotect(own_page, PAGE, PROT_READ | PROT_EXEC);
        printf("own %d\n", constant());
    }
    printf("memory %zd", pwrite(open("/proc/self/mem", O_RDWR), "\x09", 1, (off_t)own + 1));
    printf(" %d\n", constant());
}

static void deep_stack(void)
{
    volatile char *bytes = alloca(40 << 20);
    for (int i = (40 << 20) - 1; i >= 0; i -= PAGE)
        bytes[i] = 1;
    puts("done");
}

static void first_descriptor(void)
{
    exit(10 + open("/dev/null", O_RDONLY));
}

static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}

static void threads(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    for (long i = strtol(argument, NULL, 10); i > 1; i--)
        if (pthread_create(&(pthread_t){0}, &small, wait_for_ever, NULL))
            abort();
}

static void long_double(void)
{
    sink = (double)((long double)one / three * three);
}

static void flags(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    sink = one / zero;
    printf("%d\n", fetestexcept(FE_DIVBYZERO));
}

static void raw_flags(void)
{
    sink = _MM_GET_EXCEPTION_STATE();
}

static void trap(void)
{
    feenableexcept(FE_DIVBYZERO);
    sink = one / zero;
    fedisableexcept(FE_DIVBYZERO);
}

static void ordinary(void)
{
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    printf("%f %g %a %a\n", exp(three) + sin(three) + pow(three, 0.3) + log(three),
           strtod("0.1", NULL), fmod(three, 0.7) + nearbyint(three / 2) + tgamma(three),
           (double)((long double)three * three));
}

static void arithmetic(void)
{
    for (int i = 1; i < 100; i++)
        /* NOLINTNEXTLINE(bugprone-integer-division): an integer division may fault too */
        sink = sink / three + (double)(1000 / i) + (sink < one);
}

int main(int count, char **words)
{
#define HABIT(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {HABIT(modes),     HABIT(faults),      HABIT(rewrites), HABIT(deep_stack),
                  HABIT(threads),   HABIT(long_double), HABIT(flags),    HABIT(first_descriptor),
                  HABIT(raw_flags), HABIT(trap),        HABIT(ordinary), HABIT(arithmetic)};
    argument = words[count - 1];
    if (strcmp(argument, "careful") == 0) {
        handle(SIGSEGV, repair);
        _mm_setcsr(_mm_getcsr() | FLUSH);
    }
    for (size_t i = 0; i < sizeof(habits) / sizeof(habits[0]); i++) {
        if (strcmp(words[1], habits[i].name) != 0)
            continue;
        PEAKPROF_SCOPE("step");
        habits[i].run();
    }
    PEAKPROF_SCOPE("other");
}
