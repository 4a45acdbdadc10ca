/* SPDX-License-Identifier: MIT */
/* One run. Each of its processes writes into a folder beside the capture, and these parts are
 * merged at the end, with their names resolved. */
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "launch/launch.h"
#include "recorder/store.h"
#include "run.h"
#include "tools/report/commands/output.h"

GPtrArray *tool_command(char ***environment)
{
    static struct pp_launch launch;
    if (!pp_launch_prepare(&launch, "/proc/self/exe"))
        fail(EXIT_USAGE, "%s.", launch.problem);
    if (launch.problem[0])
        notify("%s.", launch.problem);
    *environment = g_environ_setenv(*environment, "VALGRIND_LIB", launch.tool_folder, true);
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(command, g_strdup(launch.valgrind));
    for (const char *const *option = pp_launch_options; *option; option++)
        g_ptr_array_add(command, g_strdup(*option));
    return command;
}

static GPtrArray *full_command(const struct request *request, char ***environment)
{
    static const char *const options[] = {"--command-line-only=yes", "--trace-children=yes",
                                          "--survey=yes", "--"};
    GPtrArray *command =
        request->under_tool ? tool_command(environment) : g_ptr_array_new_with_free_func(g_free);
    for (char **name = request->functions; name && *name; name++)
        g_ptr_array_add(command, g_strconcat("--function=", *name, NULL));
    for (size_t i = 0; request->under_tool && i < G_N_ELEMENTS(options); i++)
        g_ptr_array_add(command, g_strdup(options[i]));
    for (char **word = request->command; *word; word++)
        g_ptr_array_add(command, g_strdup(*word));
    g_ptr_array_add(command, NULL);
    return command;
}

/* A wrapper script may change its folder before it starts the program. */
static char **make_absolute(char **environment, const char *name, GFileTest kind)
{
    g_autofree char *path = g_strdup(g_environ_getenv(environment, name));
    if (!path || !g_file_test(g_strstrip(path), kind))
        return environment;
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *absolute = g_build_filename(folder, path, NULL);
    return g_path_is_absolute(path) ? environment
                                    : g_environ_setenv(environment, name, absolute, true);
}

static char **child_environment(const struct request *request, const char *folder,
                                const char *const *settings)
{
    char **environment = g_get_environ();
    g_autoptr(GString) pattern = g_string_new(folder);
    g_string_replace(pattern, "%", "%%", 0);
    g_string_append(pattern, "/%p");
    environment =
        g_environ_setenv(environment, pp_setting_name(PP_SETTING_OUTPUT), pattern->str, true);
    environment = g_environ_setenv(environment, pp_setting_name(PP_SETTING_QUIET), "1", true);
    environment =
        make_absolute(environment, pp_setting_name(PP_SETTING_LIVE_DIR), G_FILE_TEST_IS_DIR);
    /* A name with no dot or slash may be a built-in model's, whatever files there are. */
    const char *model = g_environ_getenv(environment, pp_setting_name(PP_SETTING_MODEL));
    if (model && strpbrk(model, "./"))
        environment =
            make_absolute(environment, pp_setting_name(PP_SETTING_MODEL), G_FILE_TEST_IS_REGULAR);
    g_autofree char *run = g_uuid_string_random();
    environment = g_environ_setenv(environment, pp_setting_name(PP_SETTING_RUN), run, false);
    environment = g_environ_setenv(environment, pp_setting_name(PP_SETTING_TRY_PERF), "1", false);
    if (request->backend)
        environment = g_environ_setenv(environment, pp_setting_name(PP_SETTING_BACKEND),
                                       request->backend, true);
    for (; settings && *settings; settings++) {
        g_auto(GStrv) halves = g_strsplit(*settings, "=", 2);
        environment = g_environ_setenv(environment, halves[0], halves[1], true);
    }
    return environment;
}

static GPtrArray *list_parts(const char *folder)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (!g_str_has_suffix(name, ".tmp"))
            g_ptr_array_add(parts, g_build_filename(folder, name, NULL));
    return parts;
}

static bool merge(GPtrArray *parts, const char *into)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, g_strdup("merge"));
    g_ptr_array_add(arguments, g_strdup("-o"));
    g_ptr_array_add(arguments, g_strdup(into));
    for (unsigned i = 0; i < parts->len; i++)
        g_ptr_array_add(arguments, g_strdup(parts->pdata[i]));
    g_ptr_array_add(arguments, NULL);
    return run_report(merge_command, (const char *const *)arguments->pdata);
}

/* A dead process leaves a link and its live file; one that still runs keeps both. */
static void remove_part(const char *part)
{
    g_autofree char *target = g_file_read_link(part, NULL);
    int fd = target ? open(target, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0) {
        notify("a process still runs; its capture goes on in %s.", part);
    } else {
        if (target && strstr(target, "/" PP_LIVE_PREFIX))
            g_unlink(target);
        g_unlink(part);
    }
    if (fd >= 0)
        close(fd);
}

/* Runs that share a path, as MPI ranks do, must not replace each other's result. */
static bool publish(const char *merged, char **path, gint64 started)
{
    g_autofree char *folder = g_path_get_dirname(*path);
    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    GStatBuf present;
    if (g_lstat(*path, &present) == 0 && present.st_size > 0) {
        gint64 modified = present.st_mtim.tv_sec * G_USEC_PER_SEC + present.st_mtim.tv_nsec / 1000;
        if (modified > started && modified <= g_get_real_time()) {
            g_autofree char *taken = *path;
            *path = g_strdup_printf("%s.%d", taken, (int)getpid());
        }
    }
    bool done = g_rename(merged, *path) == 0;
    if (!done)
        notify("cannot write %s: %s.", *path, g_strerror(errno));
    close(lock);
    return done;
}

static const char *why_no_capture(const struct request *request)
{
    if (g_strcmp0(request->backend, "off") == 0)
        return "The backend is off.";
    if (request->under_tool)
        return "Was it killed before its first iteration, or did a wrapper clear the PEAKPROF_* "
               "settings?";
    return "Does it link -lpeakprof and mark a region? Without one, try --function NAME, or "
           "--backend valgrind for a list of candidates.";
}

static bool gather(const struct request *request, const char *folder, char **path, gint64 started)
{
    g_autoptr(GPtrArray) parts = list_parts(folder);
    if (parts->len == 0) {
        notify("the program left no capture. %s", why_no_capture(request));
        return false;
    }
    g_autofree char *merged = g_build_filename(folder, "merged", NULL);
    /* The program may have put a file of its own there. */
    const char *obstacle = capture_obstacle(*path);
    if (obstacle)
        notify("cannot write %s: %s.", *path, obstacle);
    if (obstacle || !merge(parts, merged) || !publish(merged, path, started)) {
        notify("the processes' own captures are in %s.", folder);
        return false;
    }
    if (request->functions)
        explain_unmatched(request->functions, *path, parts);
    for (unsigned i = 0; i < parts->len; i++)
        remove_part(parts->pdata[i]);
    return true;
}

void require_capture_path(const char *path)
{
    const char *obstacle = capture_obstacle(path);
    if (obstacle)
        fail(EXIT_USAGE, "cannot write \"%s\": %s.", path, obstacle);
}

int measure(const struct request *request, char **path, const char *const *settings)
{
    gint64 started = g_get_real_time();
    expect_capture_at(*path);
    g_autofree char *name = g_strconcat(*path, ".parts-XXXXXX", NULL);
    g_autofree char *folder = g_canonicalize_filename(name, NULL);
    if (!g_mkdtemp(folder))
        fail(EXIT_USAGE, "cannot write %s: %s.", *path, g_strerror(errno));
    g_auto(GStrv) environment = child_environment(request, folder, settings);
    g_autoptr(GPtrArray) command = full_command(request, &environment);
    int status = run_program((char **)command->pdata, environment, request->input, request->output);
    if (!gather(request, folder, path, started))
        g_clear_pointer(path, g_free);
    g_rmdir(folder);
    return *path ? status : without_capture(status);
}
