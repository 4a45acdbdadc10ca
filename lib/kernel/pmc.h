/* SPDX-License-Identifier: MIT */
/* Reading a hardware counter in user space. Each processor gives
 *
 *   PP_PMC_REQUEST   the `config1` that asks the kernel to allow it
 *   pp_pmc_read      false if that is not safe: a thread that `may_change_kind` could be on a core
 *                    without that counter by then, and get a signal */
#ifndef PP_PMC_H
#define PP_PMC_H

#include "base/compiler.h"

#if defined(__x86_64__)
#include "pmc_x86_64.h"
#elif defined(__aarch64__)
#include "pmc_arm64.h"
#else
enum { PP_PMC_REQUEST = 0 };
#define pp_pmc_read(counter, may_change_kind, value) ((void)(may_change_kind), false)
#endif

#endif
