/* SPDX-License-Identifier: MIT */
/* Prints its pid, then each signal that it gets as "NUMBER VALUE", until SIGTERM's turn is over. */
#include <peakprof.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t taken;
    sigfillset(&taken);
    sigdelset(&taken, SIGTSTP);
    sigdelset(&taken, SIGCHLD);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    {
        PEAKPROF_SCOPE("step");
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", (int)getpid());
    struct timespec patience = {60, 0};
    for (;;) {
        siginfo_t got;
        if (sigtimedwait(&taken, &got, &patience) > 0) {
            printf("%d %d\n", got.si_signo, got.si_code == SI_QUEUE ? got.si_value.sival_int : 0);
            if (got.si_signo == SIGTERM)
                patience = (struct timespec){0, 200000000};
        } else if (!patience.tv_sec) {
            return 0;
        }
    }
}
