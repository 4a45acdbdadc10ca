/* SPDX-License-Identifier: MIT */
/* Running the user's program, and peakprof-report. */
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

static void say_list(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);
static void say_list(const char *format, va_list arguments)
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

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

void fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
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
        say("cannot run %s: %s", command[0], g_strerror(errno));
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

static void print_on_stderr(void *unused)
{
    (void)unused;
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static bool call_report(const char *const *arguments, char **output)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(command, beside_self("peakprof-report"));
    for (; *arguments; arguments++)
        g_ptr_array_add(command, g_strdup(*arguments));
    g_ptr_array_add(command, NULL);
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_DEFAULT,
                      output ? NULL : print_on_stderr, NULL, output, NULL, &status, &error))
        say("%s", error->message);
    return !error && status == 0;
}

bool print_report(const char *const *arguments)
{
    return call_report(arguments, NULL);
}

json_object *load_capture(const char *path)
{
    enum { DEEPEST_TREE = 4096 };
    g_autofree char *text = NULL;
    if (!call_report((const char *[]){"show", "--format=json", "--", path, NULL}, &text))
        return NULL;
    json_tokener *parser = json_tokener_new_ex(DEEPEST_TREE);
    json_object *capture = json_tokener_parse_ex(parser, text, -1);
    json_tokener_free(parser);
    return capture;
}

GPtrArray *members(json_object *object, const char *name)
{
    json_object *array = json_object_object_get(object, name);
    GPtrArray *list = g_ptr_array_new();
    for (size_t i = 0; array && i < json_object_array_length(array); i++)
        g_ptr_array_add(list, json_object_array_get_idx(array, i));
    return list;
}

const char *text_of(json_object *object, const char *name)
{
    const char *text = json_object_get_string(json_object_object_get(object, name));
    return text ? text : "";
}
