/* SPDX-License-Identifier: MIT */
#include "launch.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "settings/table.h"

/* The core counts a thread 0, which never runs. */
const char *const pp_launch_options[] = {
    "--tool=peakprof", "--quiet", "--vgdb=no", "--fair-sched=try", "--max-threads=1101", NULL,
};

static bool holds(const char *folder, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    return access(path, R_OK) == 0;
}

static bool find_tool(struct pp_launch *launch, const char *own_file)
{
    /* From an installed library, from an installed program, and within a build folder. */
    static const char *const nearby[] = {"peakprof", PP_TOOL_DIR_FROM_BIN, "../vgtool"};
    const char *tool = "peakprof-" PP_VALGRIND_PLATFORM;
    char *folder = launch->tool_folder;
    const char *chosen = secure_getenv(pp_setting_name(PP_SETTING_TOOL_DIR));
    char own_folder[PATH_MAX];
    if (!(chosen && *chosen) && own_file && realpath(own_file, own_folder)) {
        *strrchr(own_folder, '/') = '\0';
        for (size_t i = 0; i < sizeof(nearby) / sizeof(nearby[0]); i++)
            if (snprintf(folder, PATH_MAX, "%s/%s", own_folder, nearby[i]) < PATH_MAX &&
                holds(folder, tool))
                return true;
    }
    snprintf(folder, PATH_MAX, "%s", chosen && *chosen ? chosen : PP_TOOL_DIR);
    return holds(folder, tool);
}

static void ask_version(char *valgrind, char *version, size_t size)
{
    int ends[2];
    version[0] = '\0';
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    char option[] = "--version";
    char *arguments[] = {valgrind, option, NULL};
    char *environment[] = {NULL};
    pid_t child;
    bool started = posix_spawn(&child, valgrind, &actions, NULL, arguments, environment) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    ssize_t length = read(ends[0], version, size - 1);
    version[length > 0 ? length : 0] = '\0';
    version[strcspn(version, "\n")] = '\0';
    close(ends[0]);
    if (started)
        waitpid(child, NULL, 0);
}

const char *pp_launch_valgrind(void)
{
    const char *chosen = secure_getenv(pp_setting_name(PP_SETTING_VALGRIND));
    return chosen && *chosen ? chosen : PP_VALGRIND_LAUNCHER;
}

bool pp_launch_prepare(struct pp_launch *launch, const char *own_file)
{
    char *problem = launch->problem;
    const size_t size = sizeof(launch->problem);
    problem[0] = '\0';
    if (!PP_HAVE_TOOL) {
        snprintf(problem, size,
                 "this peakprof was built without its Valgrind tool; install valgrind and rebuild");
        return false;
    }
    snprintf(launch->valgrind, sizeof(launch->valgrind), "%s", pp_launch_valgrind());
    if (!find_tool(launch, own_file)) {
        snprintf(problem, size,
                 "peakprof's Valgrind tool is not in %s; set PEAKPROF_TOOL_DIR to its folder",
                 launch->tool_folder);
        return false;
    }
    char version[64];
    ask_version(launch->valgrind, version, sizeof(version));
    if (strncmp(version, "valgrind-", strlen("valgrind-")) != 0) {
        snprintf(problem, size, "Valgrind is missing at %s; install it (apt install valgrind)",
                 launch->valgrind);
        return false;
    }
    bool linked = holds(launch->tool_folder, "vgpreload_core-" PP_VALGRIND_PLATFORM ".so");
    if (!linked || strcmp(version, "valgrind-" PP_VALGRIND_VERSION) != 0)
        snprintf(problem, size,
                 "Valgrind has changed since peakprof was built (then valgrind-" PP_VALGRIND_VERSION
                 ", now %s%s); rebuild peakprof",
                 version, linked ? "" : ", and its files have moved");
    return linked;
}
