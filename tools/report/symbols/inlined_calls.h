/* SPDX-License-Identifier: MIT */
/* The calls that were inlined into one function, by address. */
#ifndef REPORT_INLINED_CALLS_H
#define REPORT_INLINED_CALLS_H

#include <elfutils/libdw.h>
#include <stdint.h>

struct inlined_call {
    Dwarf_Die entry;
    struct inlined_call *caller; /* NULL if that is the function itself */
    const char *name;            /* NULL until inlined_call_name() */
    uint64_t file;               /* of the call: an index into the unit's files */
    uint64_t line;
};

struct inlined_calls *inlined_calls_read(Dwarf_Die *function);
/* The innermost one, or NULL. */
struct inlined_call *inlined_calls_find(const struct inlined_calls *calls, uint64_t address);
const char *inlined_call_name(struct inlined_call *call);

#endif
