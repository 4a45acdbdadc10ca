/* SPDX-License-Identifier: MIT */
/* Valgrind's callgrind.h plus CALLGRIND_GET_TOTAL_COSTS, for `peakprof-run --tool` or for a
 * patched callgrind. No library is needed. */
#ifndef PEAKPROF_CALLGRIND_H
#define PEAKPROF_CALLGRIND_H

#include <valgrind/callgrind.h>

#ifndef CALLGRIND_GET_TOTAL_COSTS
/* Stores the instructions collected on the calling thread, or 0 where nothing answers. */
#define CALLGRIND_GET_TOTAL_COSTS(lvalue)                                                          \
    ((lvalue) =                                                                                    \
         VALGRIND_DO_CLIENT_REQUEST_EXPR(0, VG_USERREQ__STOP_INSTRUMENTATION + 1, 0, 0, 0, 0, 0))
#endif

#endif
