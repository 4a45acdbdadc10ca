/* SPDX-License-Identifier: MIT */
/* Who records this process. */
#ifndef PP_MODE_H
#define PP_MODE_H

#include "base/compiler.h"

enum pp_mode {
    PP_MODE_OFF,
    PP_MODE_UNDECIDED,
    PP_MODE_NATIVE, /* the library records, from `pp_backend` */
    PP_MODE_TOOL,   /* our Valgrind tool records */
};

extern PP_HIDDEN int pp_mode;

/* After saying why the user does not get what they asked for: exits under PEAKPROF_STRICT. */
void pp_fall_back(void);

#endif
