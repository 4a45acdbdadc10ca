/* SPDX-License-Identifier: MIT */
/* Children that measure nothing and leave by _exit: one before any region, and one inside it. */
#include <peakprof.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_child(void)
{
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

int main(void)
{
    run_child();
    PEAKPROF_BEGIN("step");
    run_child();
    PEAKPROF_END("step");
    return 0;
}
