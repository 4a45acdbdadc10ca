/* SPDX-License-Identifier: MIT */
/* The functions that a loaded file exports. They are in memory, and so outlast the file. */
#ifndef PP_EXPORTS_H
#define PP_EXPORTS_H

#include "image.h"

struct pp_export {
    uintptr_t address; /* in the ELF file */
    size_t size;
    const char *name;
};

struct pp_exports {
    const void *symbols;
    const char *names;
    size_t names_size;
    uint32_t left;
};

struct pp_exports pp_exports_of(const struct pp_image *image);
bool pp_exports_next(struct pp_exports *exports, struct pp_export *function);

#endif
