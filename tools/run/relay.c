/* SPDX-License-Identifier: MIT */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "result.h"
#include "run.h"

enum { PUBLISH_EVERY_MS = 800, REST_FOR_EACH_MS_OF_WORK = 3 };

static bool proc_file_holds(const char *pid, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
    g_autofree char *content = NULL;
    gsize size = 0;
    return text && g_file_get_contents(path, &content, &size, NULL) &&
           memmem(content, size, text, strlen(text));
}

bool run_goes_on(const struct result *result)
{
    g_autofree char *program = result->program ? realpath(result->program, NULL) : NULL;
    g_autoptr(GPtrArray) parts = result_parts(result);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    /* A daemon may not have measured yet. An agent that a script has left behind never will. */
    for (const char *pid; processes && (pid = g_dir_read_name(processes));)
        if (g_ascii_isdigit(pid[0]) && proc_file_holds(pid, "environ", result->pattern) &&
            (parts->len == 0 || proc_file_holds(pid, "maps", "/libpeakprof.") ||
             proc_file_holds(pid, "maps", program)))
            return true;
    for (unsigned i = 0; i < parts->len; i++)
        if (result_part_runs(parts->pdata[i]))
            return true;
    return false;
}

/* A process in the middle of an exec shows neither its environment nor its libraries. */
bool run_has_ended(const struct result *result)
{
    enum { LOOKS = 5, NAP_MS = 40 };
    for (unsigned look = 1; !run_goes_on(result); look++) {
        if (look == LOOKS)
            return true;
        pp_nap_ms(NAP_MS);
    }
    return false;
}

/* Returns how long to rest. */
static int publish_so_far(struct result *result)
{
    gint64 began = g_get_monotonic_time();
    g_autoptr(GPtrArray) parts = result_parts(result);
    if (parts->len)
        result_publish(result, parts, false);
    gint64 worked_ms = (g_get_monotonic_time() - began) / 1000;
    return (int)MAX(PUBLISH_EVERY_MS - worked_ms, worked_ms * REST_FOR_EACH_MS_OF_WORK);
}

G_GNUC_NORETURN static void finish_alone(struct result *result)
{
    /* With peakprof-run gone, only fresh copies can show that the run is alive. */
    result->owner.place = 0;
    while (!run_has_ended(result) && access(result->folder, F_OK) == 0)
        pp_nap_ms((unsigned)publish_so_far(result));
    g_autoptr(GPtrArray) parts = result_parts(result);
    if (parts->len == 0 || result_publish(result, parts, true))
        result_remove_parts(result, parts);
    _exit(0);
}

/* Lets go of the terminal, of pipes that somebody waits on, and of real-time priority. */
static void step_aside(const struct result *result, int kept)
{
    setsid();
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    int nothing = open("/dev/null", O_RDWR);
    g_autoptr(GArray) open_files = open_descriptors();
    for (guint i = 0; i < open_files->len; i++) {
        int fd = g_array_index(open_files, int, i);
        if (fd != kept && fd != result->lock)
            dup2(nothing, fd);
    }
}

/* A large capture takes seconds to merge, and once the run has ended that copy is of no use. So
 * this signal, to the relay's group, ends the child that merges. */
#define ABANDON_MERGE SIGRTMAX

static void abandon_merge(int number)
{
    (void)number;
    if (getpid() != getpgrp())
        _exit(EXIT_FAILURE);
}

static void let_merges_be_abandoned(void)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, ABANDON_MERGE);
    sigaction(ABANDON_MERGE,
              &(struct sigaction){.sa_handler = abandon_merge, .sa_flags = SA_RESTART}, NULL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

struct relay relay_start(struct result *result)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct relay){-1, -1};
    struct relay relay = {fork(), ends[1]};
    if (relay.pid != 0) {
        close(ends[0]);
        return relay;
    }
    close(ends[1]);
    step_aside(result, ends[0]);
    let_merges_be_abandoned();
    for (int rest = PUBLISH_EVERY_MS; poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, rest) <= 0;)
        rest = publish_so_far(result);
    char word;
    if (read(ends[0], &word, 1) == 1)
        _exit(0);
    finish_alone(result);
}

void relay_stop(struct relay relay)
{
    if (relay.pid > 0 && send(relay.stop, "", 1, MSG_NOSIGNAL) == 1) {
        kill(-relay.pid, ABANDON_MERGE);
        waitpid(relay.pid, NULL, 0);
    }
    if (relay.stop >= 0)
        close(relay.stop);
}

void relay_detach(struct result *result)
{
    if (fork() != 0)
        return;
    step_aside(result, -1);
    finish_alone(result);
}
