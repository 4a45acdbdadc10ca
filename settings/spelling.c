/* SPDX-License-Identifier: MIT */
#include "spelling.h"

#define PREFIX "PEAKPROF_"

unsigned pp_edit_distance(struct pp_span a, struct pp_span b)
{
    unsigned row[PP_MAX_COMPARED + 1];
    if (b.length > PP_MAX_COMPARED)
        return PP_MAX_COMPARED;
    for (size_t k = 0; k <= b.length; k++)
        row[k] = (unsigned)k;
    for (size_t i = 0; i < a.length; i++) {
        unsigned diagonal = row[0]++;
        for (size_t k = 1; k <= b.length; k++) {
            unsigned replaced = diagonal + (pp_lower(a.start[i]) != pp_lower(b.start[k - 1]));
            unsigned shifted = PP_MIN(row[k], row[k - 1]) + 1;
            diagonal = row[k];
            row[k] = PP_MIN(replaced, shifted);
        }
    }
    return row[b.length];
}

/* False if `name` is a setting. */
static bool find_nearest(struct pp_span name, struct pp_unknown_setting *unknown)
{
    unsigned least = UINT32_MAX;
    for (enum pp_setting each = 0; each < PP_SETTINGS; each++) {
        struct pp_span known = pp_span_of(pp_setting_name(each));
        if (pp_equals(name, known.start))
            return false;
        unsigned distance = pp_edit_distance(name, known);
        /* As in PEAKPROF_BUDGET_NS. */
        if (pp_has_prefix(name, known.start))
            distance = 1;
        if (distance < least) {
            size_t letters = known.length - (sizeof(PREFIX) - 1);
            *unknown = (struct pp_unknown_setting){name, each, distance <= (letters + 1) / 3};
            least = distance;
        }
    }
    return true;
}

bool pp_next_unknown_setting(char *const **environment, struct pp_unknown_setting *unknown)
{
    while (*environment && **environment) {
        struct pp_span value = pp_span_of(*(*environment)++);
        if (pp_has_prefix(value, PREFIX) && find_nearest(pp_split(&value, "="), unknown) &&
            value.length)
            return true;
    }
    return false;
}
