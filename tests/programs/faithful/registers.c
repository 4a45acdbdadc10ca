/* SPDX-License-Identifier: MIT */
/* Prints the flags and vector lanes that instructions leave, as a later block sees them. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

enum { ARITHMETIC_FLAGS = 0x8c5 }; /* less the adjust flag, which logic leaves undefined */

static const uint64_t values[] = {0, 1, 0x7fffffff, 0x80000000, INT64_MAX, UINT64_MAX};
static const uint64_t dirt[2] = {0x1111111122222222, 0x3333333344444444};

/* The `adc` first fills every operand of the emulator's flags. Each jump ends a block. */
#define FLAGS_AFTER(first, second)                                                                 \
    do {                                                                                           \
        uint64_t result = a;                                                                       \
        uint64_t flags;                                                                            \
        __asm__ volatile("stc; adc %2, %1; jmp 1f; 1:" first "; jmp 2f; 2:" second "; jmp 3f; 3:"  \
                         "lea -128(%%rsp), %%rsp; pushf; pop %1; lea 128(%%rsp), %%rsp"            \
                         : "+r"(result), "=&r"(flags)                                              \
                         : "r"(b)                                                                  \
                         : "cc");                                                                  \
        printf("%s; %s: %lx %lx\n", first, second, result, flags &ARITHMETIC_FLAGS);               \
    } while (0)

#define BEFORE_EACH(first)                                                                         \
    FLAGS_AFTER(first, "nop");                                                                     \
    FLAGS_AFTER(first, "inc %0");                                                                  \
    FLAGS_AFTER(first, "sbb %2, %0");                                                              \
    FLAGS_AFTER(first "; dec %0", "nop");                                                          \
    FLAGS_AFTER(first "; adc %2, %0", "nop");                                                      \
    FLAGS_AFTER(first "; rol $1, %0", "nop")

#define LANES_AFTER(code)                                                                          \
    do {                                                                                           \
        uint64_t lanes[2];                                                                         \
        __asm__ volatile("movups %1, %%xmm1; movups %1, %%xmm2; jmp 1f; 1:" code                   \
                         "; paddd %%xmm1, %%xmm2; jmp 2f; 2: paddd %%xmm1, %%xmm2;"                \
                         "movups %%xmm2, %0"                                                       \
                         : "=m"(lanes)                                                             \
                         : "m"(dirt), "m"(b), "r"(b)                                               \
                         : "xmm1", "xmm2");                                                        \
        printf("%s: %lx %lx\n", code, lanes[0], lanes[1]);                                         \
    } while (0)

static void print_flags(uint64_t a, uint64_t b)
{
    BEFORE_EACH("add %2, %0");
    BEFORE_EACH("cmp %2, %0");
    BEFORE_EACH("and %2, %0");
    BEFORE_EACH("xor %0, %0");
    BEFORE_EACH("cmp %2, %0; cmc");
}

static void print_lanes(uint64_t b)
{
    LANES_AFTER("movss %2, %%xmm1");
    LANES_AFTER("movsd %2, %%xmm1");
    LANES_AFTER("movq %3, %%xmm1");
    LANES_AFTER("movlps %2, %%xmm1");
    LANES_AFTER("pxor %%xmm1, %%xmm1; movhps %2, %%xmm1");
    LANES_AFTER("pxor %%xmm1, %%xmm1; movss %%xmm2, %%xmm1");
    LANES_AFTER("pcmpeqd %%xmm1, %%xmm1; movlps %2, %%xmm1");
    LANES_AFTER("pxor %%xmm1, %%xmm1; movhlps %%xmm1, %%xmm2; movlps %2, %%xmm1");
    LANES_AFTER("movss %2, %%xmm1; movhps %1, %%xmm1");
}

static _Alignas(4096) uint64_t page[512] = {7};

static void allow_reading(int number)
{
    (void)number;
    mprotect(page, sizeof(page), PROT_READ);
}

static void print_lanes_after_a_fault(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = allow_reading}, NULL);
    mprotect(page, sizeof(page), PROT_NONE);
    uint64_t b = (uintptr_t)page;
    LANES_AFTER("pxor %%xmm1, %%xmm1; movlps (%3), %%xmm1");
}

int main(void)
{
    enum { COUNT = sizeof(values) / sizeof(values[0]) };
    for (int i = 0; i < COUNT * COUNT; i++)
        print_flags(values[i / COUNT], values[i % COUNT]);
    for (int i = 0; i < COUNT; i++)
        print_lanes(values[i]);
    print_lanes_after_a_fault();
    return 0;
}
