/* SPDX-License-Identifier: MIT */
/* A library with one exported function and one that stripping hides; with -DHOST, its user. */
void exported(void (*callback)(void));

#ifdef HOST
#include <peakprof.h>

static void measured(void)
{
    PEAKPROF_BEGIN("step");
    PEAKPROF_END("step");
}

int main(void)
{
    exported(measured);
}
#else
static void hidden(void (*callback)(void));

void exported(void (*callback)(void))
{
    hidden(callback);
}

static void hidden(void (*callback)(void))
{
    callback();
}
#endif
