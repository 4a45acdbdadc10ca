/* SPDX-License-Identifier: MIT */
#include "seccomp.h"

#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/host.h"
#include "base/process.h"
#include "settings/settings.h"

/* Whoever asks for something that needs perf_event would rather have it tried. */
static bool may_try(void)
{
    return pp_setting_flag(PP_SETTING_TRY_PERF) || pp_setting_count(PP_SETTING_SAMPLE_HZ) ||
           pp_setting_typed(PP_SETTING_EVENTS).length ||
           pp_is_word(pp_setting_typed(PP_SETTING_CAUSES), "perf") ||
           pp_is_word(pp_setting_typed(PP_SETTING_BACKEND), "papi") ||
           pp_is_word(pp_setting_typed(PP_SETTING_BACKEND), "perf");
}

/* With no signal at its exit, the child is seen by neither the program's handler nor its wait().
 * SIGSYS is blocked there, so that a filter that traps never runs the program's handler. */
static bool child_survives_perf(void)
{
    long child = pp_host_syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        struct perf_event_attr event = {.size = sizeof(event),
                                        .type = PERF_TYPE_SOFTWARE,
                                        .config = PERF_COUNT_SW_DUMMY,
                                        .exclude_kernel = 1};
        uint64_t all_signals = UINT64_MAX;
        pp_host_syscall(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all_signals, 0, sizeof(all_signals),
                        0);
        pp_host_syscall(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0, 0);
        pp_host_syscall(SYS_perf_event_open, (long)&event, 0, -1, -1, 0);
        pp_host_syscall(SYS_exit_group, 0, 0, 0, 0, 0);
    }
    int status = -1;
    if (child > 0)
        pp_host_syscall(SYS_wait4, child, (long)&status, __WALL, 0, 0);
    return status == 0;
}

int pp_seccomp_judge_perf(void)
{
    static unsigned filters_tried;
    static bool survived;
    unsigned filters = pp_seccomp_filters();
    if (filters == 0)
        return 0;
    if (filters != filters_tried) {
        /* The filter may forbid a child as well, so none is started unasked. */
        if (!may_try())
            return PP_SECCOMP_UNTRIED;
        filters_tried = filters;
        survived = child_survives_perf();
    }
    return survived ? 0 : PP_SECCOMP_KILLS;
}
