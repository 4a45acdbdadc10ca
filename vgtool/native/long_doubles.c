/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "long_doubles.h"

#include "vgtool/regions/iterations.h"

/* What was made of the last values that did not fit, by hash. */
static double rounded[1024];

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

void pp_long_double_check_tie(Addr instruction, double a, double b)
{
    /* The errors of some dozens of roundings. */
    const double closeness = 0x1p-48;
    if (__builtin_fabs(a - b) <= __builtin_fabs(a) * closeness &&
        (was_rounded(a) || was_rounded(b)) && !is_library_code(instruction))
        pp_iterations_doubt_for_good(PP_LONG_DOUBLE);
}

PP_WRAP(ULong, load_long_double, "amd64g_dirtyhelper_loadF80le", (const long double *value))
{
    pp_long_double_check_fit(*value);
    return real_load_long_double(value);
}
