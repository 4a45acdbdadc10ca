/* SPDX-License-Identifier: MIT */
#include "startup.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

#include "backend_choice.h"
#include "callgrind_options.h"
#include "code/perf_map.h"
#include "format/warning.h"
#include "lib/host/fork_mark.h"
#include "lib/host/stderr.h"
#include "lib/kernel/clock.h"
#include "lib/kernel/real_clock.h"
#include "lib/threads/sampling.h"
#include "lib/threads/thread.h"
#include "lib/unwind/eh_frame.h"
#include "recorder/capture/open.h"
#include "recorder/finish.h"
#include "settings/settings.h"
#include "settings/test_case.h"
#include "vg_backend.h"

enum { START_PATIENCE_MS = 2000 };

static volatile uint64_t no_fork_mark = PP_OWN_CAPTURE;
volatile uint64_t *pp_fork_mark = &no_fork_mark;

static bool constructed;
static bool deciding;
static bool finish_is_postponed;
static PP_THREAD_LOCAL bool starting_here;
static const char *restart_problem;

static void warn_of_tool_settings(void)
{
    const char *ignored = pp_setting_text(PP_SETTING_MODEL) ? "PEAKPROF_MODEL" : NULL;
    if (pp_parse_flag(pp_span_of(pp_setting_text(PP_SETTING_CACHE))) > 0)
        ignored = "PEAKPROF_CACHE";
    if (ignored)
        pp_warn(PP_WARNING_MODEL, "%s has no effect here; it needs peakprof's own %s.", ignored,
                pp_vg_is_running() ? "tool (`peakprof-run --tool`)"
                                   : "Valgrind tool (PEAKPROF_BACKEND=valgrind)");
}

static void nap(void *unused)
{
    (void)unused;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void leave_parent(void)
{
    pp_host_lock_forked();
    pp_host_lock();
    deciding = starting_here || pp_mode != PP_MODE_UNDECIDED;
    pp_threads_forked();
    pp_session_forget();
    PP_PUBLISH(*pp_fork_mark, PP_OWN_CAPTURE);
    pp_host_unlock();
}

/* The tool follows a fork by itself, and would charge our work to the program. */
static void before_fork(void)
{
    if (PP_LOAD(pp_mode) != PP_MODE_TOOL)
        pp_host_before_fork();
}

static void in_child(void)
{
    if (PP_LOAD(pp_mode) == PP_MODE_TOOL)
        return;
    sigset_t before;
    pp_block_signals(&before);
    leave_parent();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void pp_library_notice_fork(void)
{
    sigset_t before;
    pp_block_signals(&before);
    if (__sync_bool_compare_and_swap(pp_fork_mark, PP_PARENTS_CAPTURE, PP_LEAVING_PARENT))
        leave_parent();
    while (PP_ACQUIRE(*pp_fork_mark) != PP_OWN_CAPTURE)
        nap(NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void start_recording(void)
{
    volatile uint64_t *mark = pp_allocate_with_fork_mark(sizeof(*mark));
    if (mark) {
        *mark = PP_OWN_CAPTURE;
        PP_PUBLISH(pp_fork_mark, mark);
    }
    struct pp_process_record *description = &pp_session.description;
    PP_COPY(description->backend, pp_backend->name);
    description->abilities = pp_backend->abilities;
    PP_COPY(description->program, program_invocation_name);
    pp_case_name(description->test_case);
    PP_COPY(description->libc, gnu_get_libc_version());
    pp_format(description->processor, sizeof(description->processor), "%s %llx",
              getauxval(AT_PLATFORM) ? (const char *)getauxval(AT_PLATFORM) : "",
              (unsigned long long)getauxval(AT_HWCAP));
    bool emulated = pp_backend->abilities & PP_DETERMINISTIC;
    description->variant = emulated ? pp_case_variant() : 0;
    pp_session.split_by_caller = pp_setting_flag(PP_SETTING_CALLERS) || emulated;
    if (!emulated)
        description->clock_zero = pp_real_clock_ns(CLOCK_REALTIME) - pp_clock_ns();
    description->clock_origin = pp_clock.origin;
    description->ns_per_tick = pp_clock.ns_per_tick;
    if (!emulated && !pp_vg_is_running()) {
        description->cause_source = pp_causes_choose();
        description->sample_hz = pp_sampling_start();
        pp_session.peak_nodes = description->sample_hz ? PP_SAMPLE_NODES : 0;
    }
    /* Its caller must not get to choose where a privileged program writes. */
    if (getauxval(AT_SECURE))
        pp_settings.output = "/dev/null";
    /* Another tool would follow the copier's start as a fork, and write a profile of it. */
    if (pp_vg_is_running())
        pp_settings.copier = PP_COPIER_OFF;
    warn_of_tool_settings();
}

/* As early as possible: the host's own fork handlers may mark regions, so ours must run first in
 * the child. */
static void join_process(void)
{
    /* No capture may open before its metrics are known. */
    pp_session.disabled = true;
    pp_settings_note_start();
    if (!getauxval(AT_SECURE))
        pp_case_note_command_line();
    pp_stderr_note();
    pp_threads_start();
    pthread_atfork(before_fork, pp_host_after_fork, in_child);
}

static void join_process_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, join_process);
}

static bool asks_for(const char *backend)
{
    return pp_is_word(pp_setting_typed(PP_SETTING_BACKEND), backend);
}

static bool awaits_restart(void)
{
    return asks_for("valgrind") && !pp_vg_is_running();
}

static enum pp_mode decide(void)
{
    enum pp_backend_choice choice = (enum pp_backend_choice)pp_setting_choice(PP_SETTING_BACKEND);
    if (choice == PP_CHOOSE_AUTO && pp_setting_typed(PP_SETTING_BACKEND).length &&
        !asks_for("auto"))
        pp_fall_back();
    enum pp_mode greeted = choice == PP_CHOOSE_AUTO || choice == PP_CHOOSE_VALGRIND
                               ? pp_vg_greet_tool()
                               : PP_MODE_UNDECIDED;
    if (greeted != PP_MODE_UNDECIDED)
        return greeted;
    if (choice != PP_CHOOSE_OFF) {
        pp_settings_read();
        pp_settings_check_names(getauxval(AT_SECURE) ? NULL : environ);
        pp_eh_frame_start();
        pp_backend = pp_backend_choose(choice, restart_problem);
    }
    pp_session.disabled = !pp_backend;
    if (!pp_backend)
        return PP_MODE_OFF;
    start_recording();
    return PP_MODE_NATIVE;
}

/* The thread that decides may itself be waiting for the loader, and this one be a constructor. */
static void await_decision(void)
{
    static unsigned longest_wait;
    for (unsigned ms = 0; pp_mode == PP_MODE_UNDECIDED && longest_wait < START_PATIENCE_MS;) {
        pp_host_without_lock(nap, NULL);
        ms++;
        longest_wait = PP_MAX(longest_wait, ms);
    }
    if (pp_mode == PP_MODE_UNDECIDED)
        pp_note(PP_WARNING_UNMEASURED,
                "calls made while another thread was still loading PAPI were not measured.");
}

enum pp_mode pp_library_start(void)
{
    /* PAPI or the loader may call host code that marks a region, such as its malloc. */
    if (starting_here || (!constructed && awaits_restart()))
        return PP_MODE_OFF;
    starting_here = true;
    int saved = errno;
    join_process_once();
    pp_host_lock();
    if (deciding) {
        await_decision();
    } else {
        deciding = true;
        PP_PUBLISH(pp_mode, (int)decide());
    }
    int mode = pp_mode;
    starting_here = false;
    pp_host_unlock();
    errno = saved;
    return mode == PP_MODE_UNDECIDED ? PP_MODE_OFF : (enum pp_mode)mode;
}

bool pp_library_is_starting(void)
{
    return starting_here;
}

/* Settings are read at the first call, so that a program may make its own. Only what cannot wait
 * is done here. */
__attribute__((constructor(101))) static void on_load(int count, char **arguments)
{
    (void)count;
    int saved = errno;
    join_process_once();
    bool strict = pp_parse_flag(pp_setting_typed(PP_SETTING_STRICT)) > 0;
    const char *events = pp_setting_typed(PP_SETTING_EVENTS).start;
    /* There it stays unconstructed, and so off. */
    if (awaits_restart() && pp_vg_is_launcher())
        return;
    /* Calls until now, and those of an allocator that the restart uses, will be made again. */
    if (awaits_restart())
        restart_problem = pp_vg_restart(arguments);
    else if (pp_vg_is_running() && pp_mode == PP_MODE_UNDECIDED &&
             (asks_for("valgrind") || asks_for("auto") ||
              !pp_setting_typed(PP_SETTING_BACKEND).length))
        pp_callgrind_restart(arguments);
    constructed = true;
    pp_perf_map_find_leftover(pp_loaded_with_program);
    /* Our tool must know the API before its first call. Software-defined events do not exist
     * until the program has made them. */
    if (pp_vg_is_running() || (strict && !strcasestr(events, "sde:::")))
        pp_library_start();
    errno = saved;
}

void pp_library_finish(void)
{
    if (*pp_fork_mark != PP_OWN_CAPTURE)
        return;
    pp_host_lock();
    pp_samplers_stop();
    pp_threads_stop();
    pp_host_unlock();
    if (PP_ACQUIRE(pp_mode) == PP_MODE_NATIVE)
        pp_session_finish(true, pp_backend_exit_remark());
}

void pp_library_postpone_finish(void)
{
    finish_is_postponed = true;
}

__attribute__((destructor(101))) static void on_unload(void)
{
    if (!finish_is_postponed)
        pp_library_finish();
}
