/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the guest's files call in other files. */
#ifndef PP_IMPORTS_H
#define PP_IMPORTS_H

#include "core.h"

/* The function that the loader binds a slot of the GOT to, or NULL. Takes a search. */
const char *pp_import_name(Addr slot);
/* Whether that is a name of sched_yield. */
bool pp_import_yields(const char *name);

#endif
