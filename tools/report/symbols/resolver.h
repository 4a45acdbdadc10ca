/* SPDX-License-Identifier: MIT */
/* Turns one capture's places in code into names. */
#ifndef REPORT_RESOLVER_H
#define REPORT_RESOLVER_H

#include "binary.h"
#include "tools/report/model/waits.h"

/* With inlined frames; more than any stack of PP_MAX_FRAMES real ones has. */
enum { MAX_EXPANDED_FRAMES = 2048 };

/* Modules and warnings go into `capture`. */
struct resolver *resolver_new(struct capture *capture, const char *sysroot);
void resolver_free(struct resolver *resolver);
/* For the names of its generated code. `process` must outlast the resolver. */
void resolver_set_process(struct resolver *resolver, const struct pp_process_record *process,
                          bool running);

/* False if the record is not sound. A merged capture has its names, so its files are never opened.
 */
bool resolver_add_module(struct resolver *resolver, const struct pp_module_record *record,
                         bool merged);
void resolver_add_symbol(struct resolver *resolver, const struct pp_symbol_record *record);

/* Always has a name: `library+0xoffset` at worst. */
struct function_name resolver_function(struct resolver *resolver, pp_code code);
const struct location *resolver_location(struct resolver *resolver, pp_code code);
/* With no symbol at `code`, it takes the name of `function`. */
const struct location *resolver_instruction(struct resolver *resolver, pp_code code,
                                            pp_code function);
const struct stack *resolver_stack(struct resolver *resolver, const pp_code *codes, size_t count);
/* Once the regions have their callers and peaks. */
void resolver_mark_partial_regions(struct resolver *resolver);

/* The frames there, inlined ones first: as a merged capture stored them, or else
 * from the binary. */
const struct stack *location_frames(const struct location *location);
/* The same for all of its places. */
const struct stack *trail_frames(const struct trail *trail);

#endif
