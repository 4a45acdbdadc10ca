/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "long_doubles.h"

#include "vgtool/regions/iterations.h"

/* What was made of the last values that did not fit, by hash. */
static double rounded[1024];
static const long double *last_loads[2]; /* with no arithmetic since */

static double *place_of(double value)
{
    union {
        double real;
        uint64_t bits;
    } number = {value};
    return &rounded[pp_hash_step(0, number.bits ^ number.bits >> 32) % PP_COUNT(rounded)];
}

void pp_long_double_check_fit(long double value)
{
    volatile double narrow = (double)value;
    last_loads[0] = last_loads[1] = NULL;
    if (narrow == value || __builtin_isnan(value))
        return;
    *place_of(narrow) = narrow;
    pp_iterations_doubt(PP_LONG_DOUBLE);
}

static bool was_rounded(double value)
{
    return value != 0 && *place_of(value) == value;
}

/* The system's libraries use long double to print, to size a table or to draw a number, where a tie
 * does no harm. So do `std` and SQLite, which are often compiled into the program. */
static bool is_library_code(Addr address)
{
    static const char *const functions[] = {"_ZSt*", "_ZNSt*", "_ZNKSt*", "sqlite3*",
                                            "et_getdigit"};
    const NSegment *segment = VG_(am_find_nsegment)(address);
    const HChar *name = segment ? VG_(am_get_filename)(segment) : NULL;
    if (name && (VG_(string_match)("/usr/lib*", name) || VG_(string_match)("/lib*", name)))
        return true;
    if (!VG_(get_fnname_raw)(VG_(current_DiEpoch)(), address, &name))
        return false;
    for (size_t i = 0; i < PP_COUNT(functions); i++)
        if (VG_(string_match)(functions[i], name))
            return true;
    return false;
}

/* As isnan() does: with the top register as its other operand, or after two loads of one place. */
static bool compares_with_itself(Addr instruction)
{
    enum { FIRST_X87_OPCODE = 0xd8, OPERAND = 0xc7, TOP_REGISTER = 0xc0 };
    const uint8_t *code = (const uint8_t *)instruction;
    return (code[0] >= FIRST_X87_OPCODE && (code[1] & OPERAND) == TOP_REGISTER) ||
           (last_loads[0] && last_loads[0] == last_loads[1]);
}

void pp_long_double_check_tie(Addr instruction, double a, double b)
{
    /* The errors of some dozens of roundings. */
    const double closeness = 0x1p-48;
    bool is_tie = a == b ? !compares_with_itself(instruction)
                         : __builtin_fabs(a - b) < __builtin_fabs(a) * closeness;
    last_loads[0] = last_loads[1] = NULL;
    if (is_tie && (was_rounded(a) || was_rounded(b)) && !is_library_code(instruction))
        pp_iterations_doubt_for_good(PP_LONG_DOUBLE);
}

PP_WRAP(ULong, load_long_double, "amd64g_dirtyhelper_loadF80le", (const long double *value))
{
    const long double *before = last_loads[1];
    pp_long_double_check_fit(*value);
    last_loads[0] = before;
    last_loads[1] = value;
    return real_load_long_double(value);
}
