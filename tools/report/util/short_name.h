/* SPDX-License-Identifier: MIT */
/* C++ and Rust names, down to what tells a person which function is meant. */
#ifndef REPORT_SHORT_NAME_H
#define REPORT_SHORT_NAME_H

#include <stdbool.h>

/* Its scopes and its own name: no types, template arguments or ABI tags. Interned. Any other kind
 * of name stays whole. */
const char *short_name(const char *function);
/* Whether it lists functions that share their code: "a or b". */
bool is_folded(const char *function);

#endif
