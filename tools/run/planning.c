/* SPDX-License-Identifier: MIT */
/* The planner's process, which answers those of a run with --function. It lives as long as they may
 * load code, which for a daemon is longer than we do. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "result.h"
#include "run.h"
#include "tools/plan/planner.h"
#include "tools/plan/subject.h"

static void tell(const char *message)
{
    notify("%s", message);
}

/* The loader lists a program's libraries without running any of it. */
static void add_files_of(const char *word, GPtrArray *paths)
{
    g_autofree char *found = g_find_program_in_path(word);
    char *path = found ? realpath(found, NULL) : NULL;
    const struct subject *program = path ? subject_open(path) : NULL;
    if (!program) {
        free(path);
        return;
    }
    g_ptr_array_add(paths, path);
    const char *command[] = {subject_loader(program), "--list", path, NULL};
    g_autofree char *listing = NULL;
    if (!command[0] || !g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                                     NULL, &listing, NULL, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(listing, "\n", 0);
    for (char **line = lines; *line; line++) {
        char *arrow = strstr(*line, " => ");
        char *end = g_strrstr(*line, " (0x");
        if (end)
            *end = '\0';
        if (end && (path = realpath(arrow ? arrow + strlen(" => ") : g_strchug(*line), NULL)))
            g_ptr_array_add(paths, path);
    }
}

/* In a child, so that the program inherits nothing that libdw opened. */
void require_tags_to_fit(const struct request *request)
{
    if (!request->tags->len)
        return;
    pid_t child = fork();
    if (child == 0) {
        /* Any word may be the real program, behind taskset or mpirun. */
        GPtrArray *paths = g_ptr_array_new();
        for (char **word = request->command; *word; word++)
            add_files_of(*word, paths);
        GError *error = NULL;
        if (planner_check_tags(planner_new(request->functions, request->tags, false, tell), paths,
                               &error))
            _exit(0);
        notify("%s.", error->message);
        _exit(EXIT_USAGE);
    }
    int status = 0;
    if (child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
        WEXITSTATUS(status) == EXIT_USAGE) {
        move_older_captures_aside();
        _Exit(EXIT_USAGE);
    }
}

static bool receive(int client, void *into, size_t size)
{
    return !size || recv(client, into, size, MSG_WAITALL) == (ssize_t)size;
}

/* `paths` are a program's files: none for a script. A static one does not tell what it calls. */
static bool may_run_other_code(const GPtrArray *paths)
{
    static const char *const ways[] = {
        "execl",        "execle",      "execlp",       "execv",   "execve",
        "execveat",     "execvp",      "execvpe",      "fexecve", "posix_spawn",
        "posix_spawnp", "pidfd_spawn", "pidfd_spawnp", "system",  "popen",
        "wordexp",      "dlopen",      "dlmopen",      NULL};
    FOR_EACH (const char, path, paths) {
        const struct subject *subject = subject_open(path);
        if (!subject || subject_imports(subject, ways))
            return true;
    }
    return paths->len <= 1;
}

/* Such a child leaves no capture of its own, which could say so. */
static void check_child(struct planner *planner, struct result *result,
                        const struct pp_plan_request *request)
{
    if (result->unhooked[0])
        return;
    const char *reason = request->occasion == PP_STARTING
                             ? why_not_preloaded(request->path)
                             : "it starts without the environment that brings the hooks";
    const struct subject *program = reason ? subject_open(request->path) : NULL;
    /* The loader, run as a program, only looks static. */
    if (!reason || (program && program->is_loader && request->occasion == PP_STARTING))
        return;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(free);
    add_files_of(request->path, paths);
    const char *name = planner_find_named(planner, paths);
    if (name)
        g_snprintf(result->unhooked, sizeof(result->unhooked),
                   "--function cannot hook %s in the child %s: %s. It runs unhooked.", name,
                   request->path, reason);
    else if (may_run_other_code(paths))
        g_snprintf(result->unhooked, sizeof(result->unhooked),
                   "--function cannot hook what may be started or loaded in the child %s: %s.",
                   request->path, reason);
}

static void answer(struct planner *planner, struct result *result, int client)
{
    enum { MOST_CHOICES = 1 << 16 };
    /* A process that is stopped must not hold up the others for good. */
    struct timeval patience = {.tv_sec = 30};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    struct pp_plan_request request;
    if (!receive(client, &request, sizeof(request)) || request.choice_count > MOST_CHOICES)
        return;
    request.path[sizeof(request.path) - 1] = '\0';
    if (request.occasion != PP_LOADED) {
        check_child(planner, result, &request);
        send(client, &(struct pp_plan){0}, sizeof(struct pp_plan), MSG_NOSIGNAL);
        return;
    }
    static struct pp_choice choices[MOST_CHOICES];
    if (!receive(client, choices, request.choice_count * sizeof(*choices)))
        return;
    g_autoptr(GBytes) plan = planner_plan(planner, request.path, choices, request.choice_count);
    send(client, g_bytes_get_data(plan, NULL), g_bytes_get_size(plan), MSG_NOSIGNAL);
}

G_GNUC_NORETURN static void serve(const struct request *request, struct result *result,
                                  int listener, int parent)
{
    enum { LOOK_EVERY_MS = 500 };
    struct planner *planner =
        planner_new(request->functions, request->tags, !request->under_tool, tell);
    for (;;) {
        struct pollfd sources[] = {{listener, POLLIN, 0}, {parent, POLLIN, 0}};
        int ready = poll(sources, G_N_ELEMENTS(sources), parent < 0 ? LOOK_EVERY_MS : -1);
        int client = sources[0].revents ? accept(listener, NULL, NULL) : -1;
        if (client >= 0) {
            answer(planner, result, client);
            close(client);
        } else if (sources[1].revents) {
            /* Somebody may be waiting for the end of our output. */
            dup2(STDIN_FILENO, STDERR_FILENO);
            parent = -1;
            setsid();
        } else if (ready == 0 && run_has_ended(result)) {
            _exit(0);
        }
    }
}

static int listen_in(const struct result *result)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    /* The folder's own path may be too long for an address. */
    g_snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" PP_PLANNER_SOCKET,
               result->lock);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    fail(EXIT_USAGE,
         "--function needs a socket in %s, and cannot make one: %s. Choose another "
         "folder with -o.",
         result->folder, g_strerror(errno));
}

struct planning planning_start(const struct request *request, struct result *result)
{
    int ends[2];
    if (!request->functions)
        return (struct planning){-1, -1};
    int listener = listen_in(result);
    struct planning planning = {pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1, ends[1]};
    if (planning.pid < 0)
        fail(EXIT_CANNOT_RUN, "cannot start a process: %s", g_strerror(errno));
    if (planning.pid == 0) {
        int nothing = open("/dev/null", O_RDWR);
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
        close_all_but((int[]){listener, ends[0], request->hooks_file}, 3);
        serve(request, result, listener, ends[0]);
    }
    close(listener);
    close(ends[0]);
    return planning;
}

void planning_stop(struct planning planning, bool run_goes_on)
{
    if (planning.pid < 0)
        return;
    close(planning.alive);
    if (!run_goes_on && kill(planning.pid, SIGKILL) == 0)
        waitpid(planning.pid, NULL, 0);
}
