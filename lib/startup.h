/* SPDX-License-Identifier: MIT */
/* Choosing the backend, and the life of the process around it: start, fork and exit. */
#ifndef PP_STARTUP_H
#define PP_STARTUP_H

#include "lib/host/mode.h"

enum pp_mode pp_library_start(void);

PP_INLINE enum pp_mode pp_library_mode(void)
{
    int mode = PP_ACQUIRE(pp_mode);
    return PP_UNLIKELY(mode == PP_MODE_UNDECIDED) ? pp_library_start() : (enum pp_mode)mode;
}

#endif
