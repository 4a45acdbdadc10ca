/* SPDX-License-Identifier: MIT */
#include "children.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "base/host.h"
#include "base/message.h"
#include "base/text.h"
#include "plan/plan.h"
#include "settings/table.h"

static const char *planners_folder;

void pp_children_start(const char *folder)
{
    planners_folder = folder;
}

static bool contains(const char *text, const char *part)
{
    for (struct pp_span rest = pp_span_of(text); rest.length; rest = pp_skip(rest, 1))
        if (pp_has_prefix(rest, part))
            return true;
    return false;
}

/* Where their path has a space, the hooks go by a descriptor in /proc. */
static bool brings_hooks(const char *const *environment)
{
    bool preloads = false;
    bool has_planner = false;
    for (; environment && *environment; environment++) {
        struct pp_span entry = pp_span_of(*environment);
        has_planner |= pp_has_prefix(entry, pp_setting_name(PP_SETTING_PLANNER));
        preloads |= pp_has_prefix(entry, "LD_PRELOAD=") &&
                    (contains(*environment, PP_HOOKS_FILE) || contains(*environment, "/proc/"));
    }
    return preloads && has_planner;
}

void pp_children_note_exec(const char *path, const char *const *environment)
{
    long fd = pp_host_syscall(SYS_openat, AT_FDCWD, (long)path, O_PATH | O_CLOEXEC, 0, 0);
    if (fd < 0)
        return;
    struct pp_plan_request request = {
        .occasion = brings_hooks(environment) ? PP_STARTING : PP_STARTING_WITHOUT_HOOKS};
    char link[64];
    pp_format(link, sizeof(link), "/proc/self/fd/%ld", fd);
    long length = pp_host_syscall(SYS_readlinkat, AT_FDCWD, (long)link, (long)request.path,
                                  sizeof(request.path) - 1, 0);
    pp_file_close((int)fd);
    if (length > 0)
        pp_plan_ask(planners_folder, &request, NULL);
}
