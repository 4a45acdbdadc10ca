/* SPDX-License-Identifier: MIT */
/* The files that the loader has mapped, found without its lock. Safe in a signal handler. */
#ifndef PP_OBJECTS_H
#define PP_OBJECTS_H

#include <link.h>

#include "base/compiler.h"

struct pp_object {
    uintptr_t header;
    uintptr_t bias;
    const char *name; /* empty for the program */
};

/* False outside any file. Before glibc 2.35 it makes system calls, except for the program. */
bool pp_object_at(uintptr_t address, struct pp_object *object);
/* Its first segment of that type and, unless `address` is 0, around it; or NULL. */
const ElfW(Phdr) *
    pp_object_segment(const struct pp_object *object, uint32_t type, uintptr_t address);

#endif
