/* SPDX-License-Identifier: MIT */
/* The child starts to measure 50 ms after its parent has finished, with a clock of its own. */
#include <peakprof.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    int turn[2];
    char byte = 0;
    if (pipe(turn) != 0)
        return 1;
    int child = fork() == 0;
    if (child && (read(turn[0], &byte, 1) != 1 || usleep(50000) != 0))
        return 1;
    for (int i = 0; i < 3; i++) {
        PEAKPROF_SCOPE("step");
        peakprof_tag_int("child", child);
    }
    return !child && (write(turn[1], &byte, 1) != 1 || wait(NULL) < 0);
}
