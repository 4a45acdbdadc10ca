/* SPDX-License-Identifier: MIT */
/* Finds a capture's sections, and makes private copies that are safe to look into. */
#ifndef REPORT_SECTIONS_H
#define REPORT_SECTIONS_H

#include "tools/report/model/model.h"

struct stored_section {
    const struct pp_section *at;
    struct pp_section header; /* as it was when it was checked */
};

struct sections {
    uint32_t version;
    bool packed;
    const void *bytes;
    size_t size;
    bool is_mapped_file; /* so that its pages can be given back; for the caller to set */
    uint64_t copied;     /* of those bytes */
    bool cut;            /* the chain of sections breaks off */
    uint64_t trailing;   /* bytes behind the END section */
    uint64_t largest;    /* the most that a section may take, unpacked */
    uint64_t damaged;    /* sections left out as unsound */
    uint64_t unknown;    /* sections left out as a later release's */
    uint64_t restless;   /* sections left out because they never held still */
    GArray *by_type[PP_SECTION_TYPES]; /* struct stored_section */
};

/* `bytes` is aligned to 8 and outlives `sections`. Fails if it is no capture that we can read. */
bool sections_find(struct sections *sections, const void *bytes, size_t size, GError **error);
void sections_clear(struct sections *sections);
/* As it is stored; for g_free(). NULL, and counted, if it cannot be had. */
void *sections_copy(struct sections *sections, enum pp_section_type type, guint index);

#endif
