/* SPDX-License-Identifier: MIT */
/* An ELF file in memory. */
#ifndef PP_IMAGE_H
#define PP_IMAGE_H

#include "base/compiler.h"

/* What the first page of a loaded ELF file says about it. */
struct pp_image {
    uintptr_t bias;
    uintptr_t end;
    const uint8_t *build_id; /* NULL if that page holds none */
    uint32_t build_id_size;
    uintptr_t unwind_table; /* .eh_frame_hdr, or 0 */
    uintptr_t dynamic;      /* its dynamic section, or 0 */
    bool is_deleted;        /* the host sets it: the file at its path, if any, is another */
};

/* False if the page at `start` is no ELF header. Needs no lock. */
bool pp_image_read(uintptr_t start, struct pp_image *image);

#endif
