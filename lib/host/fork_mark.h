/* SPDX-License-Identifier: MIT */
/* Noticing a fork that ran no handlers, as _Fork() and a raw clone() do. */
#ifndef PP_FORK_MARK_H
#define PP_FORK_MARK_H

#include "base/compiler.h"

/* `size` zeroed bytes, whose first word is zero again in any child; or NULL. Under the lock. */
void *pp_allocate_with_fork_mark(size_t size);

#endif
