/* SPDX-License-Identifier: MIT */
/* deny_perf ERRNO PROGRAM...: runs the program with perf_event_open, or DENIED, failing. */
#include <stdlib.h>
#include <unistd.h>

#include "seccomp.h"

#ifndef DENIED
#define DENIED SYS_perf_event_open
#endif

int main(int count, char **words)
{
    if (count > 2 &&
        filter_calls(DENIED, SECCOMP_RET_ERRNO | atoi(words[1]), SECCOMP_RET_ALLOW) == 0)
        execv(words[2], words + 2);
    return 99;
}
