/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The peakprof Valgrind tool: what the core calls, and the life of the process. */
#include <pub_tool_basics.h>
#include <pub_tool_options.h>
#include <pub_tool_vkiscnums.h>

#include "api.h"
#include "base/message.h"
#include "code/perf_map.h"
#include "config.h"
#include "description.h"
#include "engine/capture.h"
#include "instrument.h"
#include "options.h"
#include "recorder/capture/open.h"
#include "recorder/capture/output.h"
#include "recorder/finish.h"
#include "settings/settings.h"
#include "vgtool/compat/callgrind.h"
#include "vgtool/compat/cputil.h"
#include "vgtool/core/images.h"
#include "vgtool/core/threads.h"
#include "vgtool/hazards/hazards.h"
#include "vgtool/native/processor.h"
#include "vgtool/native/translation.h"
#include "vgtool/regions/candidates.h"
#include "vgtool/regions/fibers.h"
#include "vgtool/regions/function_patterns.h"
#include "vgtool/regions/function_regions.h"
#include "vgtool/regions/helpers.h"
#include "vgtool/spins/clocks.h"
#include "vgtool/spins/loops.h"
#include "vgtool/spins/polls.h"
#include "vgtool/spins/spins.h"
#include "vgtool/workers/workers.h"

static bool exits_by_itself;

static void switch_to(ThreadId tid)
{
    if (pp_threads_switch(tid))
        pp_callgrind_start_thread();
}

static void exit_thread(ThreadId tid)
{
    switch_to(tid);
    pp_workers_exit_thread();
    pp_callgrind_stop_thread();
    pp_running_exit();
}

static void start_client_code(ThreadId tid, ULong blocks_run)
{
    switch_to(tid);
    pp_callgrind.blocks_run = blocks_run;
    if (!pp_callgrind.instrumenting)
        pp_spin_end();
    pp_callgrind_follow();
    pp_enter_pending_handler();
    pp_polls_start_code();
    pp_workers_start_code();
    pp_running.in_generated_code = true;
}

static void stop_client_code(ThreadId tid, ULong blocks_run)
{
    (void)tid;
    pp_callgrind.blocks_run = blocks_run;
    pp_running_sync_counters();
    pp_running.in_generated_code = false;
    pp_spin_suspend();
    pp_retranslate_if_due();
    pp_polls_stop_code();
    pp_workers_stop_code();
}

static void deliver_signal(ThreadId tid, Int number, Bool on_own_stack)
{
    (void)number, (void)on_own_stack;
    switch_to(tid);
    pp_spin_on_signal();
    if (pp_callgrind.instrumenting)
        pp_on_signal();
}

static void return_from_signal(ThreadId tid, Int number)
{
    (void)number;
    switch_to(tid);
    pp_on_signal_return();
    pp_spin_on_signal_return();
}

static Bool handle_request(ThreadId tid, UWord *arguments, UWord *result)
{
    switch_to(tid);
    return (pp_protocols & PP_PEAKPROF && pp_api_request(arguments, result)) ||
           (pp_protocols & PP_CPUTIL && pp_cputil_request(arguments, result)) ||
           (pp_protocols & PP_CALLGRIND && pp_callgrind_request(arguments, result));
}

static void unmap(Addr start, SizeT length)
{
    if (!pp_images_unmap(start, start + length))
        return;
    pp_functions_unmap(start, start + length);
    pp_stretches_forget_addresses();
    pp_hazards_forget_addresses();
    pp_loops_forget_addresses();
    pp_shadow_stack_ids_forget();
}

static void in_child(ThreadId tid)
{
    switch_to(tid);
    pp_workers_forget();
    pp_threads_forget_others();
    pp_trees_forget();
    pp_session_forget();
    pp_shadow_stack_ids_forget();
    pp_candidates_forget();
    pp_hazards_forget();
}

/* A search of PATH tries many programs that do not exist. */
static bool will_execute(const char *path)
{
    enum { MAY_EXECUTE = 1 };
    return pp_host_syscall(__NR_faccessat, VKI_AT_FDCWD, (long)path, MAY_EXECUTE, 0, 0) == 0;
}

static void before_syscall(ThreadId tid, UInt number, UWord *arguments, UInt count)
{
    (void)count;
    switch_to(tid);
    pp_spins_before_syscall(number, arguments);
    pp_polls_before_syscall(number);
    pp_clocks_before_syscall(number);
    pp_hazards_before_syscall(number, arguments);
    pp_workers_before_syscall(number, arguments);
    if (number == __NR_exit)
        pp_running.ends_itself = true;
    if (number == __NR_exit_group)
        exits_by_itself = true;
    if (number == __NR_execve && will_execute((const char *)arguments[0]))
        pp_output_save();
}

static void after_syscall(ThreadId tid, UInt number, UWord *arguments, UInt count, SysRes result)
{
    (void)count;
    switch_to(tid);
    pp_translation_after_syscall(number, arguments, result);
    pp_workers_after_syscall(number, arguments, result);
    pp_describe_input(number, arguments, result);
    if (number == __NR_prctl && arguments[0] == VKI_PR_SET_NAME && !sr_isError(result))
        pp_running_suggest_name((const char *)arguments[1]);
}

static void at_exit(Int status)
{
    (void)status;
    /* A child that measured nothing loses nothing by _exit. */
    bool has_measured = pp_session.process != NULL;
    /* Even with nothing in it, the capture tells which files were searched for a function. */
    if ((pp_driver.times_every_call || pp_function_patterns_exist()) && pp_session_open() &&
        pp_driver.times_every_call)
        pp_candidates_record();
    pp_session_finish(exits_by_itself && (pp_api_is_at_rest() || !has_measured), "");
}

static bool always(void)
{
    return true;
}

static void after_options(void)
{
    pp_perf_map_find_leftover(always);
    /* Either would hide calls from us, and chasing also counts instructions that never ran. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).iropt_unroll_thresh = 0;
    pp_options_apply();
    pp_workers_start();
    pp_hazards_start();
    pp_processor_start();
}

static void print_no_debug_options(void)
{
    VG_(printf)("    (none)\n");
}

static struct pp_function *function_called(pp_address entry)
{
    return pp_function_called(entry);
}

static pp_code function_around(pp_address address)
{
    Addr start = pp_function_start_before(address);
    return pp_code_at(start ? start : address);
}

/* The engine only ever has the running thread. */
static void sync_counters(struct pp_guest_thread *thread)
{
    (void)thread;
    pp_running_sync_counters();
}

static void before_options(void)
{
    pp_driver = (struct pp_driver){
        .primary_divisor = 1,
        .function_called = function_called,
        .function_jumped_to = pp_function_jumped_to,
        .code_at = pp_code_at,
        .function_around = function_around,
        .sync_counters = sync_counters,
        .region_entered = pp_function_region_begin,
        .region_left = pp_function_region_end,
        .call_timed = pp_candidates_add_call,
        .fiber_parked = pp_fiber_suspend_iterations,
        .fiber_entered = pp_fiber_resume_iterations,
        .fiber_lost = pp_fiber_lose_iterations,
        .fiber_left = pp_fiber_uncover_iterations,
    };

    VG_(details_name)("peakprof");
    VG_(details_version)(PP_VERSION);
    VG_(details_description)("a profiler of the worst iteration");
    VG_(details_copyright_author)("By the peakprof authors, under the GNU GPL.");
    VG_(details_bug_reports_to)("the peakprof authors");
    VG_(details_avg_translation_sizeB)(220);
    VG_(clo_vex_control).iropt_register_updates_default = VG_(clo_px_file_backed) =
        VexRegUpdSpAtMemAccess;

    VG_(basic_tool_funcs)(after_options, pp_instrument, at_exit);
    VG_(needs_command_line_options)(pp_option_take, pp_options_print, print_no_debug_options);
    VG_(needs_client_requests)(handle_request);
    VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
    VG_(track_start_client_code)(start_client_code);
    VG_(track_stop_client_code)(stop_client_code);
    VG_(track_pre_deliver_signal)(deliver_signal);
    VG_(track_post_deliver_signal)(return_from_signal);
    VG_(track_pre_thread_ll_create)(pp_workers_add_thread);
    VG_(track_pre_thread_ll_exit)(exit_thread);
    VG_(track_die_mem_munmap)(unmap);
    VG_(track_change_mem_mprotect)(pp_translation_protect);
    VG_(atfork)(NULL, NULL, in_child);
}

VG_DETERMINE_INTERFACE_VERSION(before_options)
