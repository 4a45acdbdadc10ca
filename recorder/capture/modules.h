/* SPDX-License-Identifier: MIT */
/* The loaded files that places in code lie in. Callers hold the lock. */
#ifndef PP_MODULES_H
#define PP_MODULES_H

#include "code/image.h"
#include "format/format.h"

/* The module's index for PP_CODE, or PP_MODULE_NONE. One file has one index, wherever loaded. */
uint32_t pp_module_index(const char *path, const struct pp_image *image);
/* Puts the modules so far into a capture that has just been opened. */
void pp_modules_record(void);

#endif
