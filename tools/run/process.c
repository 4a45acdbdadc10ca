/* SPDX-License-Identifier: MIT */
/* Running the user's program, and the report's commands. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run.h"
#include "settings/spelling.h"

void fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    notify("%s", text);
    move_older_captures_aside();
    _Exit(status);
}

int run_program(char **command, char **environment, int input, int output, struct watcher *watcher)
{
    pid_t child = fork();
    if (child < 0)
        fail(EXIT_CANNOT_RUN, "cannot start a process: %s", g_strerror(errno));
    if (child == 0) {
        if (input >= 0)
            dup2(input, STDIN_FILENO);
        if (output >= 0)
            dup2(output, STDOUT_FILENO);
        /* For when the witness is killed with us. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        give_signals_back();
        execvpe(command[0], command, environment);
        notify("cannot run %s: %s", command[0], g_strerror(errno));
        _exit(EXIT_CANNOT_RUN);
    }
    return stand_in_for(child, watcher);
}

int without_capture(int wait_status)
{
    /* With a capture, its report says this. */
    char *const *rest = environ;
    for (struct pp_unknown_setting each; pp_next_unknown_setting(&rest, &each);)
        notify(PP_UNKNOWN_SETTING_FORMAT, pp_excerpt(each.name).text,
               pp_setting_name(each.nearest));
    move_older_captures_aside();
    return wait_status ? wait_status : W_EXITCODE(EXIT_NO_CAPTURE, 0);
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

pid_t fork_for_report(void)
{
    pid_t child = fork();
    if (child == 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (child < 0)
        notify("cannot start a process: %s", g_strerror(errno));
    return child;
}

bool has_succeeded(pid_t child)
{
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool run_report(int (*command)(int argc, char **argv), const char *const *arguments)
{
    pid_t child = fork_for_report();
    if (child == 0) {
        char **copy = g_strdupv((char **)arguments);
        _exit(command_finish(command((int)g_strv_length(copy), copy)));
    }
    return has_succeeded(child);
}

GArray *open_descriptors(void)
{
    GArray *found = g_array_new(false, false, sizeof(int));
    g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_array_append_val(found, (int){(int)g_ascii_strtoll(name, NULL, 10)});
    return found;
}

void close_all_but(const int *kept, size_t count)
{
    g_autoptr(GArray) all = open_descriptors();
    for (guint i = 0; i < all->len; i++) {
        int fd = g_array_index(all, int, i);
        bool is_kept = fd <= STDERR_FILENO;
        for (size_t k = 0; k < count; k++)
            is_kept |= fd == kept[k];
        if (!is_kept)
            close(fd);
    }
}

GStrv command_words(char **command)
{
    g_autofree char *line = g_strjoinv(" ", command);
    return g_strsplit_set(line, " ;&|", 0);
}
