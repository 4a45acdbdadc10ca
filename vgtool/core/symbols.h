/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols that the core has read. */
#ifndef PP_SYMBOLS_H
#define PP_SYMBOLS_H

#include "core.h"

struct pp_symbol {
    const HChar *name;     /* NULL if there is none */
    const HChar **aliases; /* ends with NULL, or is NULL */
    Bool is_ifunc;
};

/* The one that starts there. */
struct pp_symbol pp_symbol_at(Addr entry);
/* Whether any file of the guest has one whose first name matches the glob. */
bool pp_symbol_exists(const char *pattern);

#endif
