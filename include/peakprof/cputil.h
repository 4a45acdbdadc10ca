/* SPDX-License-Identifier: MIT */
/* cputil's client requests, for `peakprof-run --tool` or for cputil itself. No library is needed,
 * and each macro is an expression that gives 0 outside Valgrind. */
#ifndef PEAKPROF_CPUTIL_H
#define PEAKPROF_CPUTIL_H

#include <valgrind/valgrind.h>

#define PEAKPROF_CPUTIL_REQUEST_(number)                                                           \
    VALGRIND_DO_CLIENT_REQUEST_EXPR(0, 0x43550000 + (number), 0, 0, 0, 0, 0)

/* Gives the calling thread a counter. */
#define CU_REGTHR() PEAKPROF_CPUTIL_REQUEST_(1)
#define CU_CLRCTR() PEAKPROF_CPUTIL_REQUEST_(2)
/* Modelled cycles since the counter was cleared, times the divisor; 0 if the thread has none. */
#define CU_GETCTR() PEAKPROF_CPUTIL_REQUEST_(3)
#define CU_GETDIV() PEAKPROF_CPUTIL_REQUEST_(4)

#define CPUTIL_REG_THR CU_REGTHR
#define CPUTIL_CLR_CTR CU_CLRCTR
#define CPUTIL_GET_CTR CU_GETCTR
#define CPUTIL_GET_DIV CU_GETDIV
#define CPUTIL_CLR_CTR1 CU_CLRCTR
#define CPUTIL_GET_CTR1 CU_GETCTR

#endif
