/* SPDX-License-Identifier: MIT */
/* What a warning is about. The numbers are stored in captures. */
#ifndef PP_WARNING_H
#define PP_WARNING_H

#include "base/message.h"

enum pp_warning {
    PP_WARNING_OTHER,
    PP_WARNING_SETTING,       /* a wrong or ineffective one; its default holds */
    PP_WARNING_BUDGET,        /* one that cannot be applied */
    PP_WARNING_UNUSED_BUDGET, /* it names no region of this process */
    PP_WARNING_UNUSED_KEEP,
    PP_WARNING_MODEL,     /* costs are not priced as was asked */
    PP_WARNING_FALLBACK,  /* another backend or metric measures than was asked for */
    PP_WARNING_NO_CYCLES, /* `auto` found no counters, or none through PAPI */
    PP_WARNING_COUNTER,   /* one failed during the run */
    PP_WARNING_DISTORTED, /* the figures hold more than the program's own cost */
    PP_WARNING_UNMEASURED,
    PP_WARNING_NO_CAUSES,
    PP_WARNING_NO_SAMPLES,
    PP_WARNING_OUTPUT, /* the capture's file or its live file */
    PP_WARNING_UNSUPPORTED_CODE,
    PP_WARNING_TOO_MANY, /* warnings: later ones are missing */
    /* From here on, given by a reader and stored by `merge`. */
    PP_WARNING_INCOMPLETE,
    PP_WARNING_DAMAGED,
    PP_WARNING_UNKNOWN_RECORDS,
    PP_WARNING_MISSING_BINARY,
    PP_WARNING_UNLIKE_RUNS,
    PP_WARNING_DETAIL_SETTING, /* like PP_WARNING_SETTING, but no cost or budget depends on it */
    PP_WARNING_SHARED_CODE,    /* a --function region holds the calls of several functions */
    PP_WARNING_NO_WAITS,       /* peakprof-run could not look at all of them */
    PP_WARNING_CODES
};

_Static_assert((int)PP_WARNING_TOO_MANY == (int)PP_TOO_MANY_WARNINGS, "one code");

#endif
