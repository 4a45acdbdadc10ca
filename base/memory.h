/* SPDX-License-Identifier: MIT */
/* Memory that is never freed, and never comes from the program's allocator. */
#ifndef PP_MEMORY_H
#define PP_MEMORY_H

#include "compiler.h"

enum { PP_CACHE_LINE = 64 };

/* Zeroed and private, or NULL. The caller holds the host's lock. */
void *pp_allocate(size_t size);
/* Of memory that is still zeroed, so that no iteration pays for one of its pages. */
void pp_touch_fresh(void *memory, size_t size);

#endif
