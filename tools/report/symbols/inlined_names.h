/* SPDX-License-Identifier: MIT */
/* Which functions have copies inside other functions. */
#ifndef REPORT_INLINED_NAMES_H
#define REPORT_INLINED_NAMES_H

#include <elfutils/libdw.h>
#include <glib.h>

/* Adds the unit's to a set of interned names, as entry_name() gives them. */
void inlined_names_add(GHashTable *names, Dwarf_Die *unit);

#endif
