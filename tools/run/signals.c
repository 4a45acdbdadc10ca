/* SPDX-License-Identifier: MIT */
/* Standing in for the program: each signal reaches it once, and we stop when it does. It stays in
 * our process group, so it keeps the terminal and its place in a pipeline. */
#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run.h"
#include "witness.h"

/* timeout signals its child and then the group, and a service manager each process in turn. To the
 * program alone, that would be one signal. */
enum { SAME_SIGNAL_US = 10000 };

static sigset_t original_mask;
static struct sigaction original_child_action;
static bool asked_to_end;
static gint64 last_fatal_signal_at;

void take_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
}

void give_signals_back(void)
{
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

static bool is_job_control(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT;
}

static void note_intent(int number)
{
    struct sigaction inherited;
    sigaction(number, NULL, &inherited);
    if (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM)
        asked_to_end |= inherited.sa_handler != SIG_IGN;
    if (!is_job_control(number) && number != SIGCHLD && number != SIGWINCH && number != SIGURG)
        last_fatal_signal_at = g_get_monotonic_time();
}

/* Appends the pending signals, but for those that are about us or from our own processes. */
static void collect(GArray *signals, pid_t program, pid_t witness)
{
    sigset_t all;
    sigfillset(&all);
    for (siginfo_t each; sigtimedwait(&all, &each, &(struct timespec){0}) > 0;) {
        bool is_sent = each.si_code <= 0;
        if (is_sent ? each.si_pid == getpid() || each.si_pid == program || each.si_pid == witness
                    : each.si_signo == SIGCHLD)
            continue;
        note_intent(each.si_signo);
        g_array_append_val(signals, each);
    }
}

bool user_ended_program(void)
{
    g_autoptr(GArray) late = g_array_new(false, false, sizeof(siginfo_t));
    collect(late, -1, -1);
    return asked_to_end;
}

static void send_like(pid_t program, siginfo_t *original)
{
    if (original->si_code == SI_QUEUE)
        syscall(SYS_rt_sigqueueinfo, program, original->si_signo, original);
    else
        kill(program, original->si_signo);
}

/* Leaves in `signals` those that came too late for the witness's answer. */
static void pass_on(GArray *signals, pid_t program, struct witness *witness)
{
    guint due = signals->len;
    g_usleep(SAME_SIGNAL_US);
    struct testimony group = witness_ask(witness);
    collect(signals, program, witness->pid);
    if (getpgid(program) != getpgrp())
        group = (struct testimony){0};
    if (group.stopped_program)
        group.received[SIGCONT] = 0;
    guint left = 0;
    for (guint i = 0; i < signals->len; i++) {
        siginfo_t *each = &g_array_index(signals, siginfo_t, i);
        if (group.received[each->si_signo])
            group.received[each->si_signo] -= each->si_signo >= SIGRTMIN;
        else if (i < due)
            send_like(program, each);
        else
            g_array_index(signals, siginfo_t, left++) = *each;
    }
    g_array_set_size(signals, left);
}

/* So that a shell sees its job stop, and for the same reason. */
static void stop_like(int number, const struct witness *witness)
{
    sigset_t one;
    sigpending(&one);
    /* Stopping would discard it. */
    if (sigismember(&one, SIGCONT))
        return;
    sigemptyset(&one);
    sigaddset(&one, number);
    witness_expect_stop(witness);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

int stand_in_for(pid_t program, struct watcher *watcher)
{
    struct witness witness;
    if (!witness_start(&witness, program))
        notify("cannot start a process (%s), so a signal to the group may arrive twice.",
               g_strerror(errno));
    if (watcher && !watcher_start(watcher))
        notify("cannot start a thread, so no waits are listed.");
    sigset_t all;
    sigfillset(&all);
    int pending = signalfd(-1, &all, SFD_CLOEXEC);
    g_autoptr(GArray) signals = g_array_new(false, false, sizeof(siginfo_t));
    int status = 0;
    for (;;) {
        bool has_changed = !signals->len && waitpid(program, &status, WNOHANG | WUNTRACED) != 0;
        if (has_changed && !WIFSTOPPED(status))
            break;
        struct pollfd sources[] = {{pending, POLLIN, 0}, {witness.socket, POLLIN, 0}};
        if (has_changed)
            stop_like(WSTOPSIG(status), &witness);
        else if (!signals->len)
            poll(sources, G_N_ELEMENTS(sources), -1);
        collect(signals, program, witness.pid);
        if (has_changed || signals->len || sources[1].revents)
            pass_on(signals, program, &witness);
    }
    collect(signals, program, witness.pid);
    witness_end(&witness);
    close(pending);
    /* A program may end on any signal that it likes, but then it does so soon. */
    asked_to_end |=
        last_fatal_signal_at && g_get_monotonic_time() - last_fatal_signal_at < G_USEC_PER_SEC;
    return status;
}
