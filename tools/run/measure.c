/* SPDX-License-Identifier: MIT */
/* One run. Each of its processes writes into a folder beside the capture, and these parts are
 * merged at the end, with their names resolved. */
#include <string.h>
#include <sys/wait.h>

#include "launch/launch.h"
#include "launch/sanitizer.h"
#include "result.h"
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
    for (char **name = request->functions; request->under_tool && name && *name; name++)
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

static char **child_environment(const struct request *request, const struct result *result,
                                const char *const *settings)
{
    char **environment = g_get_environ();
    environment =
        g_environ_setenv(environment, pp_setting_name(PP_SETTING_OUTPUT), result->pattern, true);
    environment = g_environ_setenv(environment, pp_setting_name(PP_SETTING_QUIET), "1", true);
    environment =
        make_absolute(environment, pp_setting_name(PP_SETTING_LIVE_DIR), G_FILE_TEST_IS_DIR);
    /* A name with no dot or slash may be a built-in model's, whatever files there are. */
    const char *model = g_environ_getenv(environment, pp_setting_name(PP_SETTING_MODEL));
    if (model && strpbrk(model, "./"))
        environment =
            make_absolute(environment, pp_setting_name(PP_SETTING_MODEL), G_FILE_TEST_IS_REGULAR);
    if (result->run_name)
        environment =
            g_environ_setenv(environment, pp_setting_name(PP_SETTING_RUN), result->run_name, true);
    environment = g_environ_setenv(environment, pp_setting_name(PP_SETTING_COPIER), "on", false);
    environment = g_environ_setenv(environment, pp_setting_name(PP_SETTING_TRY_PERF), "1", false);
    if (request->functions)
        environment = g_environ_setenv(environment, pp_setting_name(PP_SETTING_PLANNER),
                                       result->folder, true);
    if (request->backend)
        environment = g_environ_setenv(environment, pp_setting_name(PP_SETTING_BACKEND),
                                       request->backend, true);
    for (; settings && *settings; settings++) {
        g_auto(GStrv) halves = g_strsplit(*settings, "=", 2);
        environment = g_environ_setenv(environment, halves[0], halves[1], true);
    }
    return environment;
}

/* The library then exits with this status, before it has opened a capture. */
static bool may_have_refused_fallback(int status)
{
    const char *strict = g_getenv(pp_setting_name(PP_SETTING_STRICT));
    return pp_parse_flag(pp_trim(pp_span_of(strict))) > 0 && status == W_EXITCODE(EXIT_USAGE, 0);
}

static const char *why_no_capture(const struct request *request, const struct result *result,
                                  int status)
{
    if (!g_file_test(result->folder, G_FILE_TEST_IS_DIR))
        return "The folder that it was to go in was moved or removed during the run.";
    if (g_strcmp0(request->backend, "qemu") == 0)
        return "QEMU did not start the firmware; is one of the --qemu options wrong?";
    if (g_strcmp0(request->backend, "off") == 0)
        return "The backend is off.";
    if (request->is_unhookable && !request->under_tool)
        return "It ran unhooked.";
    if (may_have_refused_fallback(status))
        return "It exited with status 2, as it does when PEAKPROF_STRICT forbids a fallback; its "
               "own message says why.";
    if (request->functions && !request->under_tool)
        return "Did it end before its first call, or did a wrapper clear LD_PRELOAD or start a "
               "static program?";
    if (request->under_tool)
        return "Was it killed before its first iteration, or did a wrapper clear the PEAKPROF_* "
               "settings?";
    return "Does it link -lpeakprof and mark a region? Without one, try --function NAME, or "
           "--backend valgrind for a list of candidates.";
}

static bool blame_sanitizer(char **command)
{
    g_auto(GStrv) words = command_words(command);
    for (char **word = words; *word; word++) {
        g_autofree char *path = g_find_program_in_path(*word);
        const char *sanitizer = path ? pp_sanitizer_in_file(path) : NULL;
        if (sanitizer) {
            notify("cannot count %s: %s.", *word, sanitizer);
            return true;
        }
    }
    return false;
}

void require_capture_path(const char *path)
{
    const char *obstacle = capture_obstacle(path);
    if (obstacle)
        fail(EXIT_USAGE, "cannot write \"%s\": %s.", path, obstacle);
}

int measure(const struct request *request, char **path, const char *const *settings)
{
    struct result *result = result_begin(*path, request->command[0]);
    g_auto(GStrv) environment = child_environment(request, result, settings);
    g_autoptr(GPtrArray) command = full_command(request, &environment);
    struct planning planning = planning_start(request, result);
    if (request->functions && !request->under_tool)
        environment = preload_hooks(environment, request, planning.pid);
    struct relay relay = relay_start(result);
    struct watcher *watcher =
        request->under_tool || request->ignores_waits ? NULL : watcher_new(result->folder);
    int status =
        run_program((char **)command->pdata, environment, request->input, request->output, watcher);
    g_clear_pointer(&watcher, watcher_free);
    relay_stop(relay);
    g_autoptr(GPtrArray) parts = result_parts(result);
    /* With no capture yet, all may hang on a daemon that is just starting. */
    bool goes_on = parts->len ? run_goes_on(result) : !run_has_ended(result);
    planning_stop(planning, goes_on);
    g_ptr_array_unref(parts);
    parts = result_parts(result);
    bool blamed = request->under_tool && status && blame_sanitizer(request->command);
    if (parts->len == 0 && result->unhooked[0])
        notify("%s", result->unhooked);
    if (parts->len == 0 && !goes_on && !blamed)
        notify("the program left no capture. %s", why_no_capture(request, result, status));
    bool written = parts->len && result_publish(result, parts, !goes_on);
    if (parts->len && !written)
        notify("the processes' own captures are in %s.", result->folder);
    g_free(*path);
    *path = written ? g_strdup(result->claim.path) : NULL;
    if (written && request->functions)
        explain_unmatched(request->functions, *path, parts);
    if (!written)
        status = without_capture(status);
    if (goes_on) {
        notify("a process still runs; %s follows it until it ends.", result->claim.path);
        relay_detach(result);
    } else if (written || parts->len == 0) {
        result_remove_parts(result, parts);
    }
    result_free(result);
    return status;
}
