/* SPDX-License-Identifier: MIT */
/* Names of code as a perf map lists them: "START SIZE NAME" on each line, the numbers in hex. */
#ifndef REPORT_NAME_LIST_H
#define REPORT_NAME_LIST_H

#include "tools/report/util/basics.h"

/* Other lines are skipped. */
struct name_list *name_list_parse(const char *text, size_t size);
void name_list_free(struct name_list *list);
/* Interned. NULL if no line names the address, or if lines disagree, which sets `disputed`: a list
 * does not say when each held. `list` may be NULL. */
const char *name_list_find(const struct name_list *list, uint64_t address, bool *disputed);

#endif
