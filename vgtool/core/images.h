/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest's loaded ELF files. */
#ifndef PP_IMAGES_H
#define PP_IMAGES_H

#include "code/exports.h"
#include "core.h"
#include "format/format.h"
#include "plan/plan.h"

struct pp_image_place {
    Addr start; /* of its header; 0 if there is no file */
    Addr bias;
};

pp_code pp_code_at(Addr address);
struct pp_image_place pp_image_place_at(Addr address);
/* Those of the file at the address if it is gone, so that the core may have no symbols for it. */
struct pp_exports pp_exports_without_file(Addr address);
/* What peakprof-run has planned for the file at the address, or NULL; and the file's `bias`. */
const struct pp_plan *pp_plan_of_image(Addr address, uint64_t *bias);
/* By the unwind table, which a stripped file keeps too; 0 if it has no entry at or before. */
Addr pp_function_start_before(Addr address);
/* Forgets the files that overlap the range; false if there were none. */
bool pp_images_unmap(Addr start, Addr end);

/* False if the guest's memory there cannot be read without harm. */
bool pp_guest_read(uint64_t address, void *into, size_t size);

#endif
