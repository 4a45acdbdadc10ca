/* SPDX-License-Identifier: MIT */
/* Each "at:" comment marks a line that the tests expect in a stack. */
#include <peakprof.h>

extern volatile int sink;
void middle(void);

static inline __attribute__((always_inline)) void inner(void)
{
    PEAKPROF_BEGIN("step");
    sink++;
    PEAKPROF_END("step"); /* at: inner */
    sink++;
}
