/* SPDX-License-Identifier: MIT */
/* Why the kernel refuses perf_event here, and what mends that. */
#ifndef PP_PERF_DIAGNOSIS_H
#define PP_PERF_DIAGNOSIS_H

#include <stdbool.h>

struct verdict {
    const char *problem; /* NULL if it works */
    const char *fix;
};

struct verdict diagnose_hardware_events(void);
struct verdict diagnose_software_events(void);
/* kernel.perf_event_paranoid */
int paranoid_level(void);

#endif
