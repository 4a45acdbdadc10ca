/* SPDX-License-Identifier: MIT */
/* The loaded files that places in code lie in. Callers hold the lock. */
#ifndef PP_MODULES_H
#define PP_MODULES_H

#include "format/format.h"

/* What the first page of a loaded ELF file says about it. */
struct pp_image {
    uintptr_t bias;
    uintptr_t end;
    const uint8_t *build_id; /* NULL if that page holds none */
    uint32_t build_id_size;
    uintptr_t unwind_table; /* .eh_frame_hdr, or 0 */
};

/* False if the page at `start` is no ELF header. Needs no lock. */
bool pp_image_read(uintptr_t start, struct pp_image *image);

/* The module's index for PP_CODE, or PP_MODULE_NONE. One file has one index, wherever loaded. */
uint32_t pp_module_index(const char *path, const struct pp_image *image);
/* Puts the modules so far into a capture that has just been opened. */
void pp_modules_record(void);

#endif
