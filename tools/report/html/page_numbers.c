/* SPDX-License-Identifier: MIT */
/* Packs the page's numbers for page/load.js: plain doubles gzip to twice the size, and unpacking
 * them would take most of the time in which a large page opens. Each code is an amount and a kind,
 * 7 bits to a byte, lowest first, with the top bit set if more follow. A step is from the last
 * whole number. */
#include <math.h>

#include "page_data.h"

enum { STEP_UP, STEP_DOWN, DOUBLE_FOLLOWS, REPEATS, KINDS };

static void append_code(GString *bytes, uint64_t amount, unsigned kind)
{
    uint64_t code = amount * KINDS + kind;
    for (; code >= 0x80; code >>= 7)
        g_string_append_c(bytes, (char)(code | 0x80));
    g_string_append_c(bytes, (char)code);
}

static bool is_same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

GString *page_pack_numbers(const GArray *numbers)
{
    GString *bytes = g_string_new(NULL);
    const double *all = (const double *)numbers->data;
    int64_t last = 0;
    for (guint i = 0; i < numbers->len; i++) {
        guint run = 0;
        while (i && i + run < numbers->len && is_same(all[i + run], all[i - 1]))
            run++;
        if (run) {
            append_code(bytes, run, REPEATS);
            i += run - 1;
        } else if (fabs(all[i]) < 0x1p50 && all[i] == trunc(all[i])) {
            int64_t step = (int64_t)all[i] - last;
            append_code(bytes, (uint64_t)ABS(step), step < 0 ? STEP_DOWN : STEP_UP);
            last += step;
        } else {
            append_code(bytes, 0, DOUBLE_FOLLOWS);
            g_string_append_len(bytes, (const char *)&all[i], sizeof(all[i]));
        }
    }
    return bytes;
}
