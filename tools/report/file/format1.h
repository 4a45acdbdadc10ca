/* SPDX-License-Identifier: MIT */
/* The migration from format 1: each of its sections becomes records of format 2. */
#ifndef REPORT_FORMAT1_H
#define REPORT_FORMAT1_H

#include "format/format.h"
#include "tools/report/util/basics.h"

/* For one file, whose sections must come in the order of their references. */
struct format1 *format1_new(void);
void format1_free(struct format1 *file);

enum { FORMAT1_MOST_RECORDS = 2 };

/* Takes a private copy of a section, and puts what it becomes into `records`, each for g_free().
 * Returns their count, which is 0 if the section is not sound. */
size_t format1_migrate(struct format1 *file, enum pp_section_type type, struct pp_section *section,
                       struct pp_section *records[FORMAT1_MOST_RECORDS]);

#endif
