/* SPDX-License-Identifier: MIT */
/* Turns one capture's places in code into names. */
#ifndef REPORT_PLACES_H
#define REPORT_PLACES_H

#include "binary.h"

/* With inlined frames; more than any stack of PP_MAX_FRAMES real ones has. */
enum { MAX_EXPANDED_FRAMES = 2048 };

/* Modules and warnings go into `capture`. */
struct places *places_new(struct capture *capture, const char *sysroot);
void places_free(struct places *places);

/* False if the record is not sound. */
bool places_add_module(struct places *places, const struct pp_module_record *record);
void places_add_symbol(struct places *places, const struct pp_symbol_record *record);

/* Always has a name: `library+0xoffset` at worst. */
struct function_name places_function(struct places *places, pp_code code);
const struct stack *places_stack(struct places *places, const pp_code *codes, size_t count);

#endif
