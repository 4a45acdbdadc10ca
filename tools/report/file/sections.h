/* SPDX-License-Identifier: MIT */
/* Finds a capture's sections, and makes private copies that are safe to look into. */
#ifndef REPORT_SECTIONS_H
#define REPORT_SECTIONS_H

#include "tools/report/model/model.h"

enum { SECTION_TYPES = PP_SECTION_MERGE + 1 };

struct stored_section {
    const struct pp_section *at;
    struct pp_section header; /* as it was when it was checked */
};

struct sections {
    bool packed;
    bool cut;                       /* the chain of sections breaks off */
    uint64_t trailing;              /* bytes behind the END section */
    uint64_t largest;               /* the most that a section may take, unpacked */
    uint64_t damaged;               /* sections left out as unsound */
    uint64_t restless;              /* sections left out because they never held still */
    GArray *by_type[SECTION_TYPES]; /* struct stored_section */
};

/* `bytes` is aligned to 8 and outlives `sections`. Fails if it is no capture that we can read. */
bool sections_find(struct sections *sections, const void *bytes, size_t size, GError **error);
void sections_clear(struct sections *sections);
/* For g_free(). Its `size` covers at least the record's fixed part. NULL, and counted, if it cannot
 * be had. */
void *sections_copy(struct sections *sections, enum pp_section_type type, guint index);

#endif
