/* SPDX-License-Identifier: MIT */
/* Running the user's program, and the report's commands. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run.h"

static sigset_t taken_signals;
static sigset_t original_mask;
static struct sigaction original_child_action;

static void notify_list(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);
static void notify_list(const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_autoptr(GString) line = g_string_new("peakprof-run: ");
    /* Symbols and arguments must not steer the terminal. */
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(line,
                                g_unichar_iscntrl(g_utf8_get_char(at)) ? '?' : g_utf8_get_char(at));
    fprintf(stderr, "%s\n", line->str);
}

void notify(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notify_list(format, arguments);
    va_end(arguments);
}

void fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notify_list(format, arguments);
    va_end(arguments);
    _Exit(status);
}

void take_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE};
    sigemptyset(&taken_signals);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&taken_signals, numbers[i]);
    sigprocmask(SIG_BLOCK, &taken_signals, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
}

int run_program(char **command, char **environment, int input, int output)
{
    pid_t child = fork();
    if (child < 0)
        fail(EXIT_CANNOT_RUN, "cannot start a process: %s", g_strerror(errno));
    if (child == 0) {
        if (input >= 0)
            dup2(input, STDIN_FILENO);
        if (output >= 0)
            dup2(output, STDOUT_FILENO);
        sigaction(SIGCHLD, &original_child_action, NULL);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        execvpe(command[0], command, environment);
        notify("cannot run %s: %s", command[0], g_strerror(errno));
        _exit(EXIT_CANNOT_RUN);
    }
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal;
        /* The terminal has sent its own signals to the program already. */
        if (sigwaitinfo(&taken_signals, &signal) > 0 && signal.si_code <= 0 &&
            signal.si_signo != SIGCHLD && signal.si_pid != getpid() && signal.si_pid != child)
            kill(child, signal.si_signo);
    }
    return status;
}

void exit_like(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        _Exit(WEXITSTATUS(wait_status));
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(wait_status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigaction(WTERMSIG(wait_status), &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(wait_status));
    _Exit(128 + WTERMSIG(wait_status));
}

char *beside_self(const char *path)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    return g_build_filename(folder, path, NULL);
}

/* In a child, so that the program's exit status outlives a lack of memory, and so that its next run
 * inherits nothing that libdw opened. */
bool run_report(int (*command)(int argc, char **argv), const char *const *arguments)
{
    pid_t child = fork();
    if (child == 0) {
        char **copy = g_strdupv((char **)arguments);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        _exit(command_finish(command((int)g_strv_length(copy), copy)));
    }
    if (child < 0)
        notify("cannot start a process: %s", g_strerror(errno));
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
