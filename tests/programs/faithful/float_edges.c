/* SPDX-License-Identifier: MIT */
/* Prints a digest of each instruction's results over seeded edge values, under each mode. */
#include <fenv.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <xmmintrin.h>

enum { ROUNDS = 400 };

static _Alignas(32) union {
    uint32_t floats[8];
    uint64_t doubles[4];
} in[3], out;

static uint64_t seed;

static uint64_t next(void)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return seed ^ seed >> 29;
}

/* Zeros, denormals, infinities, NaNs, and numbers whose results lie near those or near a tie. */
static uint64_t edge(unsigned fraction_bits, unsigned exponent_bits)
{
    uint64_t top = (1U << exponent_bits) - 1;
    uint64_t one = top / 2;
    uint64_t full = (1ULL << fraction_bits) - 1;
    const uint64_t exponents[] = {0,       0,       1,        2,       one / 2, one - 1,  one,
                                  one + 1, one + 9, one + 31, top - 1, top,     one - 127};
    const uint64_t fractions[] = {0, 1, full, full / 2 + 1, next() & full, next() & full};
    uint64_t exponent = exponents[next() % 13];
    uint64_t fraction = fractions[next() % 6];
    /* A signalling NaN comes out of some instructions unchanged under Valgrind. */
    if (exponent == top && fraction)
        fraction |= full / 2 + 1;
    return (next() >> 63 << exponent_bits | exponent) << fraction_bits | fraction;
}

static void fill(char kind)
{
    for (int operand = 0; operand < 3; operand++)
        for (int lane = 0; lane < 8; lane++)
            if (kind == 's')
                in[operand].floats[lane] = (uint32_t)edge(23, 8);
            else if (kind == 'd')
                in[operand].doubles[lane / 2] = edge(52, 11);
            else
                in[operand].doubles[lane / 2] = next() << 39 | next() >> 63;
}

static void sweep(const char *name, char kind, void (*run)(void), unsigned modes)
{
    static const int roundings[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    for (unsigned mode = 0; mode < modes; mode++) {
        uint64_t digest = 0;
        seed = mode;
        if (mode) {
            fesetround(roundings[mode % 4]);
            _mm_setcsr((_mm_getcsr() & ~0x8040U) | (mode & 4 ? 0x8000 : 0) | (mode & 8 ? 0x40 : 0));
        }
        for (int round = 0; round < ROUNDS; round++) {
            fill(kind);
            run();
            for (int lane = 0; lane < 4; lane++)
                digest = (digest ^ digest >> 31 ^ out.doubles[lane]) * 1099511628211U;
        }
        printf("%s, mode %u: %016llx\n", name, mode, (unsigned long long)digest);
    }
    if (modes > 1)
        fesetenv(FE_DFL_ENV);
}

#define SCALAR(X, op)                                                                              \
    X(op##ss, 's', #op "ss %%xmm1, %%xmm0") X(op##sd, 'd', #op "sd %%xmm1, %%xmm0")
#define PACKED(X, op)                                                                              \
    X(op##ps, 's', #op "ps %%xmm1, %%xmm0")                                                        \
    X(op##pd, 'd', #op "pd %%xmm1, %%xmm0")                                                        \
    X(v##op##ps, 's', "v" #op "ps %%ymm2, %%ymm1, %%ymm0")                                         \
    X(v##op##pd, 'd', "v" #op "pd %%ymm2, %%ymm1, %%ymm0")
#define BOTH(X, op) SCALAR(X, op) PACKED(X, op)
#define FUSED_PACKED(X, op)                                                                        \
    X(op##ps, 's', #op "ps %%ymm2, %%ymm1, %%ymm0") X(op##pd, 'd', #op "pd %%ymm2, %%ymm1, %%ymm0")
#define FUSED(X, op)                                                                               \
    FUSED_PACKED(X, op)                                                                            \
    X(op##ss, 's', #op "ss %%xmm2, %%xmm1, %%xmm0")                                                \
    X(op##sd, 'd', #op "sd %%xmm2, %%xmm1, %%xmm0")
#define FROM_RAX "; vmovq %%rax, %%xmm0"
#define FLAGS "; setp %%al; setz %%ah; shl $8, %%eax; setc %%al; and $0xffffff, %%eax" FROM_RAX
#define X87(X, op) X(op, 'd', "fldl %1; " #op " %2; fstpl %0; vmovq %0, %%xmm0")

/* clang-format off */
#define INSTRUCTIONS(X)                                                                            \
    BOTH(X, add) BOTH(X, sub) BOTH(X, mul) BOTH(X, div) BOTH(X, min) BOTH(X, max)                  \
    BOTH(X, cmpeq) BOTH(X, cmplt) BOTH(X, cmpnle) BOTH(X, cmpunord)                                \
    PACKED(X, addsub) SCALAR(X, sqrt)                                                              \
    FUSED(X, vfmadd132) FUSED(X, vfmsub213) FUSED(X, vfnmadd231) FUSED(X, vfnmsub132)              \
    FUSED_PACKED(X, vfmaddsub213) FUSED_PACKED(X, vfmsubadd231)                                    \
    X(sqrtps, 's', "sqrtps %%xmm1, %%xmm0") X(vsqrtpd, 'd', "vsqrtpd %%ymm1, %%ymm0")              \
    X(ucomiss, 's', "xor %%eax, %%eax; ucomiss %%xmm1, %%xmm0" FLAGS)                              \
    X(comisd, 'd', "xor %%eax, %%eax; comisd %%xmm1, %%xmm0" FLAGS)                                \
    X(cvtss2sd, 's', "cvtss2sd %%xmm1, %%xmm0") X(cvtsd2ss, 'd', "cvtsd2ss %%xmm1, %%xmm0")        \
    X(vcvtps2pd, 's', "vcvtps2pd %%xmm1, %%ymm0") X(vcvtpd2ps, 'd', "vcvtpd2ps %%ymm1, %%xmm0")    \
    X(cvtss2si, 's', "cvtss2si %%xmm1, %%eax" FROM_RAX)                                            \
    X(cvtsd2si, 'd', "cvtsd2si %%xmm1, %%rax" FROM_RAX)                                            \
    X(cvttsd2si, 'd', "cvttsd2si %%xmm1, %%eax" FROM_RAX)                                          \
    X(cvtps2dq, 's', "cvtps2dq %%xmm1, %%xmm0") X(vcvtps2dq, 's', "vcvtps2dq %%ymm1, %%ymm0")      \
    X(cvtpd2dq, 'd', "cvtpd2dq %%xmm1, %%xmm0") X(vcvtdq2ps, 's', "vcvtdq2ps %%ymm1, %%ymm0")      \
    X(cvtsi2ss, 'i', "cvtsi2ssq %2, %%xmm0") X(cvtsi2sd, 'i', "cvtsi2sdq %2, %%xmm0")              \
    X(roundss, 's', "roundss $4, %%xmm1, %%xmm0") X(vroundpd, 'd', "vroundpd $2, %%ymm1, %%ymm0")  \
    X87(X, faddl) X87(X, fmull) X87(X, fdivl)
/* clang-format on */

#define DEFINE(name, kind, code)                                                                   \
    static void run_##name(void)                                                                   \
    {                                                                                              \
        __asm__ volatile("vmovaps %1, %%ymm0; vmovaps %2, %%ymm1; vmovaps %3, %%ymm2; " code       \
                         "; vmovaps %%ymm0, %0; vzeroupper"                                        \
                         : "=m"(out)                                                               \
                         : "m"(in[0]), "m"(in[1]), "m"(in[2])                                      \
                         : "rax", "xmm0", "xmm1", "xmm2", "cc");                                   \
    }
INSTRUCTIONS(DEFINE)

int main(void)
{
    /* The first pass comes before any mode is set. */
    for (unsigned modes = 1; modes <= 16; modes *= 16) {
#define SWEEP(name, kind, code) sweep(#name, kind, run_##name, modes);
        INSTRUCTIONS(SWEEP)
    }
}
