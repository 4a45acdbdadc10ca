/* SPDX-License-Identifier: MIT */
/* Reading memory that may not be there, with no fault. Safe in a signal handler. */
#ifndef PP_MEMORY_PROBE_H
#define PP_MEMORY_PROBE_H

#include "base/compiler.h"

/* The pages that were last found readable. All zeros is a fresh one. */
struct pp_probe {
    uintptr_t start;
    uintptr_t end;
};

/* False if a byte is unreadable. Each new page takes a system call. */
bool pp_probe_read(struct pp_probe *probe, uintptr_t address, void *into, size_t size);

#endif
