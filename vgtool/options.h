/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tool's command line, and the settings that choose its metrics. */
#ifndef PP_OPTIONS_H
#define PP_OPTIONS_H

#include "vgtool/core/core.h"

/* Whose requests the tool answers; it can pose as another tool. */
enum pp_protocol { PP_PEAKPROF = 1, PP_CPUTIL = 2, PP_CALLGRIND = 4 };

extern unsigned pp_protocols;

Bool pp_option_take(const HChar *option);
void pp_options_print(void);
/* Sets up the model, the caches and the session. Exits on a bad option. */
void pp_options_apply(void);

#endif
