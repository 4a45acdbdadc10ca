/* SPDX-License-Identifier: MIT */
/* lasting MODE: measures "before", does what MODE says, and measures "after" on new threads. */
#include <errno.h>
#include <peakprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534, THREADS = 20, FORKS = 100 };

static void *measure(void *name)
{
    peakprof_region *region = peakprof_region_get(name);
    peakprof_region_begin(region);
    peakprof_region_end(region);
    return NULL;
}

static void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        _exit(1);
    }
}

static void fork_and_measure(void)
{
    if (fork() == 0) {
        measure("child");
        _exit(0);
    }
    require(wait(NULL) > 0, "wait");
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (strstr(mode, "reaper"))
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    measure("before");
    require(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD, "a child");
    require(sigpending(&signals) == 0 && !sigismember(&signals, SIGCHLD), "SIGCHLD");
    if (strstr(mode, "daemon")) {
        require(daemon(0, 0) == 0, "daemon");
        usleep(300000);
    }
    if (strstr(mode, "chroot"))
        require(chroot("jail") == 0, "chroot");
    if (strstr(mode, "setuid"))
        require(setuid(NOBODY) == 0, "setuid");
    if (strstr(mode, "exec"))
        execl("/", "/", (char *)NULL);
    for (int i = 0; i < (strstr(mode, "forks") ? FORKS : strstr(mode, "child") != NULL); i++)
        fork_and_measure();
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, measure, "after");
        pthread_join(thread, NULL);
    }
    if (strstr(mode, "stay")) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    return 0;
}
