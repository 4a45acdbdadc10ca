/* SPDX-License-Identifier: MIT */
/* Passes and returns every kind of value through functions named hooked_*, and prints them. */
#include <complex.h>
#include <errno.h>
#include <immintrin.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

enum { ROUNDS = 50 };

struct large {
    long words[40];
};

struct mixed {
    double real;
    long whole;
};

APART long hooked_integers(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f + 17 * g + 19 * h;
}

APART double hooked_reals(double a, float b, double c, double d, double e, double f, double g,
                          double h, double i)
{
    return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f + 17 * g + 19 * h + 23 * i;
}

APART struct large hooked_large(struct large from, int step)
{
    for (int i = 0; i < 40; i++)
        from.words[i] += (long)i * step;
    return from;
}

APART struct mixed hooked_mixed(struct mixed from)
{
    return (struct mixed){from.real * 2, from.whole * 3};
}

APART long double complex hooked_extended(long double a)
{
    return a / 3 + I * (a / 7);
}

APART double complex hooked_complex(double complex a)
{
    return a * a;
}

APART __int128 hooked_wide(__int128 a)
{
    return a * a;
}

APART double hooked_varargs(int count, ...)
{
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count--)
        sum = sum * 3 + va_arg(list, double) + va_arg(list, int);
    va_end(list);
    return sum;
}

APART int hooked_errno(int next)
{
    int seen = errno;
    errno = next;
    return seen;
}

#define VECTOR_CASE(name, feature, type, prefix)                                                   \
    APART __attribute__((target(feature))) type hooked_##name(type a, type b)                      \
    {                                                                                              \
        return prefix##_mul_pd(prefix##_add_pd(a, b), b);                                          \
    }                                                                                              \
    __attribute__((target(feature))) static void name(int round)                                   \
    {                                                                                              \
        double lanes[16];                                                                          \
        for (int i = 0; i < 16; i++)                                                               \
            lanes[i] = round + i;                                                                  \
        prefix##_storeu_pd(lanes,                                                                  \
                           hooked_##name(prefix##_loadu_pd(lanes), prefix##_loadu_pd(lanes + 8))); \
        for (int i = 0; i < 8; i++)                                                                \
            printf("%g ", lanes[i]);                                                               \
    }
VECTOR_CASE(avx, "avx", __m256d, _mm256)
VECTOR_CASE(avx512, "avx512f", __m512d, _mm512)

/* A caller may count on every register that its callee is known to leave alone. And each kind of
 * first instruction that needs rewriting. */
long scratch_registers_survive(long seed);
long hooked_relative(void), hooked_branching(long), hooked_jumping(long), hooked_short(long);
long hooked_calling(long), hooked_calling_through(long (*)(long));
__asm__(
    ".macro function name\n"
    ".p2align 4\n.globl \\name\n.type \\name, @function\n\\name:\n.endm\n"
    "function hooked_leaf\n nopl 1(%rax, %rax)\n ret\n"
    "function scratch_registers_survive\n"
    ".irp r, rax, rcx, rdx, rsi, r8, r9, r10, r11\n lea 1(%rdi), %rdi\n mov %rdi, %\\r\n.endr\n"
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
    " inc %rdi\n movq %rdi, %xmm\\n\n.endr\n"
    " call hooked_leaf\n" /* on a stack that is not aligned */
    ".irp r, rdi, rcx, rdx, rsi, r8, r9, r10, r11\n imul $3, %rax\n add %\\r, %rax\n.endr\n"
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
    " movq %xmm\\n, %rdi\n imul $3, %rax\n add %rdi, %rax\n.endr\n ret\n"
    "function hooked_relative\n cmpl $42, answer(%rip)\n sete %al\n movzbl %al, %eax\n ret\n"
    "function hooked_branching\n test %edi, %edi\n jz 1f\n mov $5, %eax\n ret\n"
    "1: mov $6, %eax\n ret\n"
    "function hooked_jumping\n jmp hooked_branching\n"
    "function hooked_short\n mov %edi, %eax\n ret\n"
    "function hooked_calling\n push %rbx\n call hooked_short\n pop %rbx\n inc %rax\n ret\n"
    "function hooked_calling_through\n sub $8, %rsp\n call *%rdi\n pop %rdi\n and $0, %eax\n ret\n"
    ".p2align 4\nanswer: .long 42\n");

int main(void)
{
    struct large large;
    memset(&large, 0, sizeof(large));
    for (int i = 0; i < ROUNDS; i++) {
        printf("%ld %g ", hooked_integers(i, 2, 3, 4, 5, 6, 7, -i),
               hooked_reals(i, 2.5F, 3, 4, 5, 6, 7, 8, -i));
        large = hooked_large(large, i);
        struct mixed mixed = hooked_mixed((struct mixed){i + 0.5, i});
        long double complex extended = hooked_extended(i);
        double complex square = hooked_complex(i + 2 * I);
        __int128 wide = hooked_wide((__int128)i << 40);
        printf("%ld %ld %g %ld %La %La %g %g %ld ", large.words[1], large.words[39], mixed.real,
               mixed.whole, creall(extended), cimagl(extended), creal(square), cimag(square),
               (long)(wide >> 64));
        printf("%g ", hooked_varargs(9, 1., 1, 2., 2, 3., 3, 4., 4, 5., 5, 6., 6, 7., 7, 8., 8,
                                     (double)i, i));
        errno = 1000 + i;
        int seen = hooked_errno(2000 + i);
        int left = errno;
        printf("%d %d %ld ", seen, left, scratch_registers_survive(i));
        printf("%ld %ld %ld %ld ", hooked_relative(), hooked_jumping(i % 2), hooked_calling(i),
               hooked_calling_through(hooked_short));
        if (__builtin_cpu_supports("avx"))
            avx(i);
        if (__builtin_cpu_supports("avx512f"))
            avx512(i);
        putchar('\n');
    }
    return 0;
}
