/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "float_ops.h"

#include "long_doubles.h"
#include "vgtool/hazards/hazards.h"
#include "vgtool/regions/iterations.h"

union pp_float_operand pp_float_operands[3];
Addr pp_float_instruction;

static const uint32_t default_mxcsr = PP_MXCSR_DEFAULT;

/* Every SSE operation's flags pass here, the one for a denormal operand among them. */
static inline void raise_flags(VexGuestAMD64State *guest, uint32_t mxcsr, uint32_t raised)
{
    raised &= PP_MXCSR_FLAGS;
    if (PP_UNLIKELY(pp_watches_denormals) && raised & PP_MXCSR_DENORMAL_OPERAND &&
        !(mxcsr & PP_MXCSR_FLUSH_TO_ZERO))
        pp_on_hazardous_instruction(&pp_denormal_arithmetic, pp_float_instruction);
    guest->guest_SSEROUND = pp_mxcsr_pack(mxcsr | raised);
    if (PP_UNLIKELY(raised & ~(mxcsr >> PP_MXCSR_MASK_SHIFT)))
        pp_iterations_doubt(PP_FLOAT_TRAP);
}

static inline uint32_t watched_flags(void)
{
    return pp_watches_denormals ? PP_MXCSR_DENORMAL_OPERAND : 0;
}

/* Runs `code` on the registers a and b, which hold a half of each operand. Flags that are set
 * already stay set, since changing MXCSR is slow; but not an unmasked or watched one, which must be
 * seen anew.
 */
#define RUN(code, half, keeps_result)                                                              \
    do {                                                                                           \
        uint32_t mxcsr = pp_mxcsr_unpack(guest->guest_SSEROUND);                                   \
        uint32_t unmasked = ~mxcsr >> PP_MXCSR_MASK_SHIFT & PP_MXCSR_FLAGS;                        \
        uint32_t in_use = (mxcsr | PP_MXCSR_MASKS) & ~unmasked & ~watched_flags();                 \
        __auto_type a = pp_float_operands[0].halves[half];                                         \
        __asm__ volatile("ldmxcsr %[in_use]; " code "; stmxcsr %[in_use]; ldmxcsr %[usual]"        \
                         : [a] "+x"(a), [in_use] "+m"(in_use)                                      \
                         : [b] "x"(pp_float_operands[1].halves[half]), [usual] "m"(default_mxcsr)  \
                         : "rax", "cc");                                                           \
        if (keeps_result)                                                                          \
            pp_float_operands[0].halves[half] = a;                                                 \
        raise_flags(guest, mxcsr, in_use);                                                         \
    } while (0)

#define HELPER(name, body)                                                                         \
    static void name(VexGuestAMD64State *guest)                                                    \
    {                                                                                              \
        body;                                                                                      \
    }
#define NARROW(name, source) HELPER(name, RUN(#name " " source ", %[a]", 0, true))
#define WIDE(name, source)                                                                         \
    HELPER(name##_wide,                                                                            \
           for (int half = 0; half < 2; half++) RUN(#name " " source ", %[a]", half, true))
#define UP_TO_128(name, source)                                                                    \
    NARROW(name##ss, source)                                                                       \
    NARROW(name##sd, source) NARROW(name##ps, source) NARROW(name##pd, source)
#define UP_TO_256(name, source)                                                                    \
    UP_TO_128(name, source) WIDE(name##ps, source) WIDE(name##pd, source)

/* clang-format off */
UP_TO_256(add, "%[b]") UP_TO_256(sub, "%[b]") UP_TO_256(mul, "%[b]") UP_TO_256(div, "%[b]")
UP_TO_256(min, "%[b]") UP_TO_256(max, "%[b]") UP_TO_256(sqrt, "%[a]")
UP_TO_128(cmpeq, "%[b]") UP_TO_128(cmplt, "%[b]") UP_TO_128(cmple, "%[b]")
UP_TO_128(cmpunord, "%[b]")
NARROW(cvtsd2ss, "%[a]") NARROW(cvtss2sd, "%[a]")
HELPER(long_to_float, RUN("movq %[a], %%rax; cvtsi2ss %%rax, %[a]", 0, true))
    /* clang-format on */

    const struct pp_float_op pp_long_to_float = {long_to_float, 1, false};

static void zero_denormals(const VexGuestAMD64State *guest, size_t operand, bool is_double)
{
    if (!(pp_mxcsr_unpack(guest->guest_SSEROUND) & PP_MXCSR_DENORMALS_ARE_ZERO))
        return;
    uint64_t *doubles = (uint64_t *)&pp_float_operands[operand];
    uint32_t *floats = (uint32_t *)doubles;
    if (is_double && !(*doubles & 0x7ffULL << 52))
        *doubles &= 1ULL << 63;
    for (size_t i = 0; !is_double && i < sizeof(pp_float_operands[0]) / sizeof(*floats); i++)
        if (!(floats[i] & 0xffU << 23))
            floats[i] &= 1U << 31;
}

/* clang-format off */
HELPER(prepare_floats, zero_denormals(guest, 0, false))
HELPER(prepare_double, zero_denormals(guest, 0, true))
HELPER(prepare_comparison, RUN("ucomisd %[b], %[a]", 0, false); prepare_double(guest);
       zero_denormals(guest, 1, true))
HELPER(prepare_int, RUN("cvtsd2si %[a], %%eax", 0, false); prepare_double(guest))
HELPER(prepare_long, RUN("cvtsd2si %[a], %%rax", 0, false); prepare_double(guest))
HELPER(prepare_ints, RUN("cvtps2dq %[a], %[a]", 0, false); prepare_floats(guest))
/* clang-format on */

#define CASE(operation, ...)                                                                       \
    case Iop_##operation:                                                                          \
        return (struct pp_float_op){__VA_ARGS__};
#define CASES_TO_128(operation, name, operands)                                                    \
    CASE(operation##32F0x4, name##ss, operands, false)                                             \
    CASE(operation##64F0x2, name##sd, operands, false)                                             \
    CASE(operation##32Fx4, name##ps, operands, false)                                              \
    CASE(operation##64Fx2, name##pd, operands, false)
#define CASES_TO_256(operation, name, operands)                                                    \
    CASES_TO_128(operation, name, operands)                                                        \
    CASE(operation##32Fx8, name##ps_wide, operands, false)                                         \
    CASE(operation##64Fx4, name##pd_wide, operands, false)

struct pp_float_op pp_sse_op(IROp operation)
{
    switch (operation) {
        CASES_TO_256(Add, add, 2)
        CASES_TO_256(Sub, sub, 2)
        CASES_TO_256(Mul, mul, 2)
        CASES_TO_256(Div, div, 2)
        CASES_TO_256(Min, min, 2)
        CASES_TO_256(Max, max, 2)
        CASES_TO_256(Sqrt, sqrt, 1)
        CASES_TO_128(CmpEQ, cmpeq, 2)
        CASES_TO_128(CmpLT, cmplt, 2)
        CASES_TO_128(CmpLE, cmple, 2)
        CASES_TO_128(CmpUN, cmpunord, 2)
        CASE(F64toF32, cvtsd2ss, 1, false)
        CASE(F32toF64, cvtss2sd, 1, false)
        CASE(CmpF64, prepare_comparison, 2, true)
        CASE(F64toI32S, prepare_int, 1, true)
        CASE(F64toI64S, prepare_long, 1, true)
    case Iop_F32toI32Sx4:
        CASE(F32toI32Sx8, prepare_ints, 1, true)
    case Iop_F32toF16x4:
    case Iop_F32toF16x8:
        CASE(RoundF32toInt, prepare_floats, 1, true)
        CASE(RoundF64toInt, prepare_double, 1, true)
    default:
        return (struct pp_float_op){0};
    }
}

/* Without modes, MXCSR is left alone. */
#define FUSED(name, instruction, sign, negates_addend, negates_result)                             \
    static void name(VexGuestAMD64State *guest)                                                    \
    {                                                                                              \
        uint32_t mxcsr = pp_mxcsr_unpack(guest->guest_SSEROUND);                                   \
        uint32_t in_use = (mxcsr | PP_MXCSR_MASKS) & ~(uint32_t)PP_MXCSR_FLAGS;                    \
        uint64_t sum = pp_float_operands[2].bits ^ ((negates_addend) ? (sign) : 0);                \
        if (pp_float_modes_are_used)                                                               \
            __asm__ volatile("ldmxcsr %0" : : "m"(in_use));                                        \
        __asm__ volatile("vmovq %0, %%xmm0; " instruction " %2, %1, %%xmm0; vmovq %%xmm0, %0"      \
                         : "+r"(sum)                                                               \
                         : "x"(pp_float_operands[0].real), "x"(pp_float_operands[1].real)          \
                         : "xmm0");                                                                \
        pp_float_operands[0].bits = sum ^ ((negates_result) ? (sign) : 0);                         \
        if (!pp_float_modes_are_used)                                                              \
            return;                                                                                \
        __asm__ volatile("stmxcsr %0; ldmxcsr %1" : "=m"(in_use) : "m"(default_mxcsr));            \
        raise_flags(guest, mxcsr, in_use);                                                         \
    }
#define ALL_FUSED(type, sign)                                                                      \
    FUSED(fmadd##type, "vfmadd231" #type, sign, false, false)                                      \
    FUSED(fmsub##type, "vfmsub231" #type, sign, true, false)                                       \
    FUSED(fnmsub##type, "vfnmsub231" #type, sign, false, true)                                     \
    FUSED(fnmadd##type, "vfnmadd231" #type, sign, true, true)

ALL_FUSED(ss, 1ULL << 31)
ALL_FUSED(sd, 1ULL << 63)

struct pp_float_op pp_fused_op(bool is_double, bool negates_addend, bool negates_result)
{
    static pp_float_helper *const helpers[2][2][2] = {
        {{fmaddss, fnmsubss}, {fmsubss, fnmaddss}},
        {{fmaddsd, fnmsubsd}, {fmsubsd, fnmaddsd}},
    };
    return (struct pp_float_op){helpers[is_double][negates_addend][negates_result], 3, false};
}

#define X87(name, code)                                                                            \
    static void name(VexGuestAMD64State *guest)                                                    \
    {                                                                                              \
        uint16_t in_use = (uint16_t)amd64g_create_fpucw(guest->guest_FPROUND);                     \
        uint16_t usual;                                                                            \
        long double wide;                                                                          \
        __asm__ volatile("fnstcw %[usual]; fldcw %[in_use]; fldl %[a]; " code                      \
                         "; fstl %[a]; fldcw %[usual]"                                             \
                         : "=t"(wide), [a] "+m"(pp_float_operands[0].real), [usual] "=m"(usual)    \
                         : [b] "m"(pp_float_operands[1].real), [in_use] "m"(in_use));              \
        pp_long_double_check_fit(wide);                                                            \
    }

X87(x87_add, "faddl %[b]")
X87(x87_subtract, "fsubl %[b]")
X87(x87_multiply, "fmull %[b]")
X87(x87_divide, "fdivl %[b]")
X87(x87_root, "fsqrt")

/* clang-format off */
HELPER(x87_load_long, (void)guest; pp_long_double_check_fit((long double)pp_float_operands[0].integer))
HELPER(x87_function, (void)guest; pp_iterations_doubt(PP_LONG_DOUBLE))
HELPER(x87_scale, (void)guest; long double wide;
       __asm__("fscale" : "=t"(wide) : "0"((long double)pp_float_operands[0].real),
                                       "u"((long double)pp_float_operands[1].real));
       pp_long_double_check_fit(wide))
/* clang-format on */

static void x87_compare(VexGuestAMD64State *guest)
{
    (void)guest;
    pp_long_double_check_tie(pp_float_instruction, pp_float_operands[0].real,
                             pp_float_operands[1].real);
}

static void x87_difference(VexGuestAMD64State *guest)
{
    x87_compare(guest);
    x87_subtract(guest);
}

static void x87_to_integer(VexGuestAMD64State *guest)
{
    (void)guest;
    /* From here on doubles are whole numbers, so to add it rounds to one. */
    const double whole = 0x1p52;
    double value = pp_float_operands[0].real;
    double shift = __builtin_copysign(whole, value);
    pp_long_double_check_tie(pp_float_instruction, value, value + shift - shift);
}

struct pp_float_op pp_x87_op(IROp operation)
{
    switch (operation) {
        CASE(AddF64, x87_add, 2, false)
        CASE(SubF64, x87_difference, 2, false)
        CASE(MulF64, x87_multiply, 2, false)
        CASE(DivF64, x87_divide, 2, false)
        CASE(SqrtF64, x87_root, 1, false)
        CASE(I64StoF64, x87_load_long, 1, true)
        CASE(ScaleF64, x87_scale, 2, true)
        CASE(CmpF64, x87_compare, 2, true)
    case Iop_F64toI16S:
    case Iop_F64toI32S:
        CASE(F64toI64S, x87_to_integer, 1, true)
    case Iop_SinF64:
    case Iop_CosF64:
    case Iop_TanF64:
    case Iop_AtanF64:
    case Iop_2xm1F64:
    case Iop_Yl2xF64:
    case Iop_Yl2xp1F64:
        return (struct pp_float_op){x87_function, 1, true};
    default:
        return (struct pp_float_op){0};
    }
}
