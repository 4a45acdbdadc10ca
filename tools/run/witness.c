/* SPDX-License-Identifier: MIT */
#include "witness.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "signal-witness"

enum { QUESTION = '?', STOPPING = 'z', NEWS = '!' };
/* Only a parent is told that a process has stopped; others must look. */
enum { LOOK_EVERY_MS = 100 };

static char state_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", (int)pid);
    g_autofree char *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    return (char)(name_end && name_end[1] ? name_end[2] : '?');
}

/* Or `pkill peakprof-run` would look like a signal to the group. */
static void take_own_name(void)
{
    g_autofree char *line = NULL;
    gsize size = 0;
    prctl(PR_SET_NAME, NAME);
    if (g_file_get_contents("/proc/self/cmdline", &line, &size, NULL) && size &&
        strcmp(line, program_invocation_name) == 0) {
        memset(program_invocation_name, 0, size);
        g_strlcpy(program_invocation_name, NAME, size);
    }
}

/* True if there was any. */
static bool note_signals(int signals, pid_t runner, struct testimony *seen)
{
    bool any = false;
    for (struct signalfd_siginfo each; read(signals, &each, sizeof(each)) > 0;) {
        if ((pid_t)each.ssi_pid != runner) {
            seen->received[each.ssi_signo]++;
            any = true;
        }
    }
    return any;
}

static G_GNUC_NORETURN void serve(int line, pid_t runner, pid_t program)
{
    /* A pipe that we held open would never end for its reader. */
    line = dup2(line, 0);
    closefrom(1);
    take_own_name();
    sigset_t all;
    sigfillset(&all);
    int signals = signalfd(-1, &all, SFD_NONBLOCK);
    struct testimony seen = {0};
    bool runner_follows = false;
    bool told = false;
    for (;;) {
        struct pollfd sources[] = {{line, POLLIN, 0}, {signals, POLLIN, 0}};
        int ready = poll(sources, G_N_ELEMENTS(sources), LOOK_EVERY_MS);
        if (note_signals(signals, runner, &seen) && !told)
            told = send(line, &(char){NEWS}, 1, MSG_NOSIGNAL) == 1;
        char message = 0;
        if (sources[0].revents && read(line, &message, 1) != 1) {
            kill(program, SIGKILL);
            _exit(0);
        }
        if (message == STOPPING) {
            runner_follows = true;
        } else if (message == QUESTION) {
            send(line, &seen, sizeof(seen), MSG_NOSIGNAL);
            seen = (struct testimony){0};
            runner_follows = told = false;
        } else if (!ready && state_of(runner) == 'T' && g_ascii_toupper(state_of(program)) != 'T') {
            if (runner_follows)
                kill(runner, SIGCONT);
            else if (!seen.stopped_program)
                seen.stopped_program = kill(program, SIGSTOP) == 0;
        }
    }
}

bool witness_start(struct witness *witness, pid_t program)
{
    int ends[2];
    *witness = (struct witness){.pid = -1, .socket = -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t runner = getpid();
    witness->pid = fork();
    if (witness->pid == 0)
        serve(ends[1], runner, program);
    close(ends[1]);
    witness->socket = ends[0];
    return witness->pid > 0;
}

/* SIGSTOP to the group has stopped the witness too, and SIGCONT may have come to us alone. */
static void wake(const struct witness *witness)
{
    if (witness->pid > 0 && state_of(witness->pid) == 'T')
        kill(witness->pid, SIGCONT);
}

struct testimony witness_ask(struct witness *witness)
{
    struct testimony seen;
    ssize_t size = send(witness->socket, &(char){QUESTION}, 1, MSG_NOSIGNAL);
    while (size == 1) {
        wake(witness);
        if (poll(&(struct pollfd){witness->socket, POLLIN, 0}, 1, LOOK_EVERY_MS) > 0)
            size = read(witness->socket, &seen, sizeof(seen));
    }
    if (size == sizeof(seen))
        return seen;
    witness_end(witness);
    return (struct testimony){0};
}

void witness_expect_stop(const struct witness *witness)
{
    wake(witness);
    send(witness->socket, &(char){STOPPING}, 1, MSG_NOSIGNAL);
}

void witness_end(struct witness *witness)
{
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    if (witness->socket >= 0)
        close(witness->socket);
    *witness = (struct witness){.pid = -1, .socket = -1};
}
