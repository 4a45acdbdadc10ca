/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The built-in processors, as latencies in cycles for each class of operation.
 *
 * The latencies are those of GCC's and LLVM's scheduling models of each core, at the slow end of
 * a range. Three kinds of figure are our own round numbers: what a core does in software (marked
 * SOFT), the cache sizes, which a chip's maker chooses, and the price of a miss. */
#include "prices.h"

#define SOFT(cycles) (cycles)

enum operation_class {
    FREE,
    SIMPLE,
    ADD,
    MULTIPLY,
    DIVIDE,
    LOAD,
    /* Single precision; double follows each. */
    FLOAT_ADD,
    FLOAT_MULTIPLY = FLOAT_ADD + 2,
    FLOAT_DIVIDE = FLOAT_MULTIPLY + 2,
    FLOAT_ROOT = FLOAT_DIVIDE + 2,
    TRANSCENDENTAL = FLOAT_ROOT + 2,
    CLASSES,
};

static const struct processor {
    const char *name;
    bool has_vectors; /* otherwise each lane is an operation of its own */
    uint32_t cycles[CLASSES];
    uint32_t parameters[PP_PARAMETERS];
} processors[] = {
    /* clang-format off */
    /*                           add mul div load  fadd         fmul         fdiv           fsqrt                  sin, log */
    {"ppc750",     false, {0, 1, 1,  4,  19, 2,    3, 3,        3, 4,        17, 31,        SOFT(70), SOFT(110),   SOFT(150)},
    /*     store block  misses: L1 LL branch   I1              D1              LL */
       {1, 1,    1,             10, 50, 4,     32768, 8, 32,   32768, 8, 32,   1048576, 2, 64}},
    {"cortex-m4",  false, {0, 1, 1,  1,  12, 2,    1, SOFT(60), 1, SOFT(70), 14, SOFT(550), 14, SOFT(800),         SOFT(2000)},
       {1, 1,    3,             0, 0, 0,       0, 1, 32,       0, 1, 32,       0, 1, 32}},
    {"cortex-m7",  false, {0, 1, 1,  2,  7,  2,    3, 4,        3, 7,        16, 30,        16, 30,                SOFT(200)},
       {1, 2,    2,             20, 0, 6,      16384, 2, 32,   16384, 4, 32,   0, 1, 32}},
    {"cortex-a53", true,  {0, 1, 1,  4,  4,  4,    4, 4,        4, 4,        18, 33,        17, 32,                SOFT(150)},
       {1, 4,    1,             13, 130, 8,    32768, 2, 64,   32768, 4, 64,   524288, 16, 64}},
    /* clang-format on */
};

/* The first pattern that matches an operation's name gives its class. */
static const struct {
    const char *patterns;
    enum operation_class kind;
} rules[] = {
    /* VEX's changes of width and of register file, and its logic on flags. */
    {"1*to* 3*to* 6*to* 8*to* V*to* Reinterp* SetV* ZeroHI* Not1 And1 Or1", FREE},
    {"Sin* Cos* Tan* Atan* Yl2x* 2xm1* PRem* Scale* Log2* Exp2*", TRANSCENDENTAL},
    {"Sqrt*", FLOAT_ROOT},
    {"Div*F* DivD*", FLOAT_DIVIDE},
    {"Mul*F* MulD* MAdd* MSub* NegMAdd* NegMSub* Recip* RSqrt*", FLOAT_MULTIPLY},
    {"Neg* Abs*", SIMPLE},
    {"*F16* *F32* *F64* *F128* *Fx* *F0x*", FLOAT_ADD},
    {"Div* Mod*", DIVIDE},
    {"*Mul*", MULTIPLY},
    {"*Add* *Sub* Min* Max* Avg*", ADD},
    {"*", SIMPLE},
};

struct pp_prices pp_prices = {.cycle_counter = 1};

const struct pp_price_entry pp_prices_entries[] = {
#define TYPE(name) {#name, &pp_prices.loads[(name)-Ity_INVALID]},
#define OPERATION(name) {#name, &pp_prices.operations[(name)-Iop_INVALID]},
#include "vex_names.h"
};
const size_t pp_prices_entry_count = PP_COUNT(pp_prices_entries);

static enum operation_class classify(const char *name)
{
    for (size_t i = 0;; i++)
        for (struct pp_span rest = pp_span_of(rules[i].patterns); rest.length;)
            if (VG_(string_match)(pp_excerpt(pp_split(&rest, " ")).text, name))
                return rules[i].kind;
}

/* `Add32Fx4` has four; `Add32F0x4`, which is how x86-64 does scalar arithmetic, has one. */
static uint32_t lanes_of(const char *name)
{
    const char *mark = VG_(strrchr)(name, 'x');
    bool is_vector =
        mark && pp_is_digit(mark[1]) && !VG_(strstr)(name, "F0x") && !VG_(strstr)(name, "Max32U");
    return is_vector ? (uint32_t)VG_(strtoull10)(mark + 1, NULL) : 1;
}

static uint32_t price(const struct processor *processor, const char *full_name)
{
    const char *name = full_name + sizeof("Iop_") - 1;
    if (pp_has_prefix(pp_span_of(full_name), "Ity_")) {
        uint32_t words = VG_(strstr)(name, "256") ? 4 : VG_(strstr)(name, "128") ? 2 : 1;
        return processor->cycles[LOAD] * (processor->has_vectors ? (words + 1) / 2 : words);
    }
    unsigned kind = classify(name);
    bool is_single =
        !VG_(strstr)(name, "64F") && !VG_(strstr)(name, "F64") && !VG_(strstr)(name, "128");
    if (kind >= FLOAT_ADD && kind < TRANSCENDENTAL && !is_single)
        kind++;
    return processor->cycles[kind] *
           (processor->has_vectors || kind <= SIMPLE ? 1 : lanes_of(name));
}

bool pp_prices_use_processor(struct pp_span name)
{
    for (const struct processor *processor = processors;
         processor < processors + PP_COUNT(processors); processor++) {
        if (!pp_is_word(name, processor->name))
            continue;
        PP_COPY(pp_prices.name, processor->name);
        VG_(memcpy)(pp_prices.parameters, processor->parameters, sizeof(pp_prices.parameters));
        for (size_t i = 0; i < pp_prices_entry_count; i++)
            *pp_prices_entries[i].value = price(processor, pp_prices_entries[i].name);
        return true;
    }
    return false;
}
