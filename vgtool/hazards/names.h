/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which functions and system calls are hazards, and what each is called. */
#ifndef PP_HAZARD_NAMES_H
#define PP_HAZARD_NAMES_H

#include "vgtool/core/core.h"

enum pp_hazard_trait {
    PP_HARMLESS_WITH_NULL = 1, /* as its first argument */
    PP_UNLISTED = 2,           /* it only belongs to another, as a throw's allocation does */
    PP_TRANSPARENT = 4,        /* what it does of other kinds is listed too */
    PP_RUNS_TASKS = 8,         /* the program's, so only its way to wait is a part of it */
    PP_WAY_TO_WAIT = 16,
    PP_ONLY_FROM_UNNAMED = 32, /* its caller has no symbol */
    PP_ONLY_IF_TAKEN = 64,     /* it is called for a lock that is not free */
};

/* Equal only if the pointers are. */
struct pp_hazard_name {
    const char *name;
    enum pp_hazard_kind kind;
    unsigned traits;
};

extern const struct pp_hazard_name pp_denormal_arithmetic;

/* Once for each function. */
void pp_hazard_names_learn(const struct pp_function *function, Addr entry);
/* NULL if it is none. */
const struct pp_hazard_name *pp_hazard_of(const struct pp_function *function);
/* The same, for a function that may not have been called yet. Takes a search. */
const struct pp_hazard_name *pp_hazard_at(Addr entry);
/* Several names may share their code; this is the one that the call before `resume` has. */
const struct pp_hazard_name *pp_hazard_as_called(const struct pp_hazard_name *hazard, Addr resume);
const struct pp_hazard_name *pp_hazard_of_syscall(UInt number);
/* Natively the C library answers it by itself. */
bool pp_syscall_is_clock_read(UInt number, const UWord *arguments, Addr address);

#endif
