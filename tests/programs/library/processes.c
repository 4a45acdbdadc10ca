/* SPDX-License-Identifier: MIT */
/* Hosts that fork, exec and turn into daemons. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common.h"

static int stop;

static void await(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Takes the library's lock as often as it can. */
static void *busy(void *unused)
{
    do {
        peakprof_stats stats = {.size = sizeof(stats)};
        iterate("busy", 10);
        peakprof_region_get_stats(peakprof_region_get("busy"), &stats);
    } while (!IS_RAISED(stop));
    return unused;
}

static void fork_in_region(void)
{
    pthread_t thread = spawn(busy, 0);
    for (int i = 0; i < 5; i++) {
        PEAKPROF_BEGIN("parent");
        spend(100);
        pid_t child = fork();
        PEAKPROF_END("parent");
        if (child == 0) {
            iterate("child", 7);
            exit(0);
        }
        await(child);
    }
    RAISE_FLAG(stop);
    join(thread);
}

static void in_child(void)
{
    iterate("child", 7);
}

static void fork_handler(void)
{
    pthread_atfork(NULL, NULL, in_child);
    iterate("parent", 100);
    pid_t child = fork();
    if (child)
        await(child);
}

static void helpers(void)
{
    iterate("parent", 100);
    pid_t child = fork();
    if (child == 0)
        execlp("true", "true", (char *)NULL);
    await(child);
    if ((child = fork()) == 0)
        exit(0);
    await(child);
    CHECK(system("true") == 0);
}

static void after_exec(void)
{
    iterate("after", 7);
}

static void replace_self(void)
{
    iterate("before", 100);
    execl(arguments[0], arguments[0], "after_exec", (char *)NULL);
    CHECK(!"exec");
}

static NAMED void on_new_path(void)
{
    iterate("new path", 7);
    KEEP_FRAME();
}

/* Its files take over the numbers of whatever was open, stderr too, and must stay as they are. */
static void daemonise(void)
{
    enum { FILES = 16 };
    iterate("before", 100);
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    for (int fd = 0; fd < FILES; fd++) {
        char name[16];
        snprintf(name, sizeof(name), "data.%d", fd);
        CHECK(open(name, O_RDWR | O_CREAT, 0600) == fd && pwrite(fd, "intact", 6, 0) == 6);
    }
    CHECK(chdir("/") == 0);
    for (int i = 0; i < 3; i++)
        on_new_path();
    peakprof_resume();
    for (int fd = 0; fd < FILES; fd++)
        CHECK(lseek(fd, 0, SEEK_CUR) == 0);
}

static void log_to_file(void)
{
    CHECK(freopen("log", "a", stderr));
    iterate("step", 7);
}

static void broken_stderr(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
    signal(SIGPIPE, SIG_DFL);
    execl(arguments[0], arguments[0], "after_exec", (char *)NULL);
}

RUN_SCENARIOS(SCENARIO(fork_in_region), SCENARIO(fork_handler), SCENARIO(helpers),
              SCENARIO(after_exec), SCENARIO(replace_self), SCENARIO(daemonise),
              SCENARIO(log_to_file), SCENARIO(broken_stderr))
