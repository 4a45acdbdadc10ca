/* SPDX-License-Identifier: MIT */
/* The kinds of core, by the kernel's list of PMUs. An event counts on one kind only. */
#ifndef PP_CORE_KINDS_H
#define PP_CORE_KINDS_H

#include "compiler.h"

enum { PP_MAX_CORE_KINDS = 4 };

struct pp_core_kinds {
    bool is_known;  /* the list could be read */
    unsigned count; /* of the first PP_MAX_CORE_KINDS */
    char names[PP_MAX_CORE_KINDS][64];
};

void pp_core_kinds_find(struct pp_core_kinds *kinds);
/* The number in a file of that PMU, as in "8" or "event=0x11". False if there is no such file. */
bool pp_pmu_number(const char *pmu, const char *file, uint64_t *number);

#endif
