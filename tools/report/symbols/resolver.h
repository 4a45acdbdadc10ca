/* SPDX-License-Identifier: MIT */
/* Turns one capture's places in code into names. */
#ifndef REPORT_RESOLVER_H
#define REPORT_RESOLVER_H

#include "binary.h"

/* With inlined frames; more than any stack of PP_MAX_FRAMES real ones has. */
enum { MAX_EXPANDED_FRAMES = 2048 };

/* Modules and warnings go into `capture`. */
struct resolver *resolver_new(struct capture *capture, const char *sysroot);
void resolver_free(struct resolver *resolver);

/* False if the record is not sound. */
bool resolver_add_module(struct resolver *resolver, const struct pp_module_record *record);
void resolver_add_symbol(struct resolver *resolver, const struct pp_symbol_record *record);

/* Always has a name: `library+0xoffset` at worst. */
struct function_name resolver_function(struct resolver *resolver, pp_code code);
const struct stack *resolver_stack(struct resolver *resolver, const pp_code *codes, size_t count);

#endif
