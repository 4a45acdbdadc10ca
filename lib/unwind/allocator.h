/* SPDX-License-Identifier: MIT */
#ifndef PP_ALLOCATOR_H
#define PP_ALLOCATOR_H

#include <stdbool.h>

/* Whether the calling thread is inside malloc or one of its family, which may hold a lock that a
 * second call would wait for. Under the lock. */
bool pp_is_inside_allocator(void);

#endif
