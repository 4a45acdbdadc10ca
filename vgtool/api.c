/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "api.h"

#include "base/message.h"
#include "engine/capture.h"
#include "recorder/capture/open.h"
#include "recorder/finish.h"
#include "recorder/jobs/jobs.h"
#include "recorder/jobs/overlap.h"
#include "vgtool/compat/callgrind.h"
#include "vgtool/regions/functions.h"
#include "vgtool/regions/jobs.h"
#include "vgtool/workers/workers.h"

static bool library_in_use;
static bool versions_differ;

bool pp_api_is_at_rest(void)
{
    return !library_in_use;
}

static uint32_t api_frame(void)
{
    return pp_running.guest.api_frame ? pp_running.guest.api_frame : pp_running.guest.depth;
}

static uint32_t calling_frame(void)
{
    return api_frame() ? api_frame() - 1 : 0;
}

/* The child of a fork has no capture until it needs one. */
static struct pp_recorder *recorder_in_capture(void)
{
    if (!pp_session.process)
        pp_session_open();
    return pp_running_recorder(PP_BY_API);
}

static void begin(uint32_t region, uintptr_t place)
{
    struct pp_recorder *recorder = recorder_in_capture();
    struct pp_iteration *iteration = pp_iteration_begin(
        recorder, region, calling_frame(), pp_shadow_stack_id(&pp_running.guest, api_frame(), 0));
    if (iteration)
        iteration->place = place;
}

static void end(uint32_t region, uint64_t *reply, uintptr_t place)
{
    struct pp_recorder *recorder = pp_running_recorder(PP_BY_API);
    const struct pp_iteration *iteration = pp_recorder_match_at(recorder, region, place, true);
    if (!iteration)
        return;
    /* Only a coroutine returns with a scope open, which then counts all that runs meanwhile. */
    const struct pp_track *track = iteration->attachment;
    if (iteration->place & PP_SCOPE && track && track->outlived_function) {
        pp_recorder_drop(recorder, PP_OVERLAP);
        return;
    }
    struct pp_ending ending = pp_iteration_end(recorder, api_frame(), false);
    pp_request_reply(reply, &ending, sizeof(ending));
}

static void cancel(uint32_t region)
{
    struct pp_recorder *recorder = pp_running_recorder(PP_BY_API);
    if (pp_recorder_match_at(recorder, region, 0, true))
        pp_recorder_cancel(recorder, region);
}

static void serve_job(enum pp_request request, uint64_t *job, UWord argument)
{
    struct pp_recorder *recorder = recorder_in_capture();
    if (request == PP_REQUEST_JOB_BEGIN) {
        *job = pp_tool_job_begin(recorder, (uint32_t)argument, calling_frame(),
                                 pp_shadow_stack_id(&pp_running.guest, api_frame(), 0));
    } else if (request == PP_REQUEST_JOB_ENTER) {
        pp_tool_job_enter(recorder, *job, calling_frame());
    } else if (request == PP_REQUEST_JOB_LEAVE) {
        pp_tool_job_leave(recorder, *job);
    } else if (request == PP_REQUEST_JOB_CANCEL) {
        pp_job_cancel(recorder, *job);
    } else {
        struct pp_ending ending = pp_tool_job_end(recorder, *job, api_frame());
        pp_request_reply((void *)argument, &ending, sizeof(ending));
    }
    pp_workers_after_end();
    pp_workers_note_job();
}

static void resume(void)
{
    if (pp_running.pauses == 0) {
        pp_incident(PP_RESUME_WITHOUT_PAUSE, NULL);
        return;
    }
    pp_running.pauses--;
    pp_counters_thaw(&pp_running.guest);
}

static void greet(Addr start, Addr end, uint64_t *reply, UWord version)
{
    versions_differ |= version != PP_PROTOCOL_VERSION;
    if (version < PP_PROTOCOL_VERSION)
        pp_print("the program holds an older libpeakprof than this Valgrind tool's, so its regions "
                 "are not measured; relink it.");
    /* It has regions, so it needs no list of candidates. */
    pp_driver.times_every_call &= !versions_differ;
    if (versions_differ)
        return;
    library_in_use = true;
    pp_functions_mark_api(start, end);
    pp_callgrind_expect_no_dumps();
    struct pp_greeting greeting = {0};
    PP_COPY(greeting.metric, pp_session_primary_metric());
    pp_request_reply(reply, &greeting, sizeof(greeting));
}

static void register_thread(const char *name)
{
    if (name)
        pp_running_rename(name);
    pp_running_recorder(PP_BY_API);
}

static void summarise(const struct pp_region *region, uint64_t *reply)
{
    struct pp_stats stats = {0};
    if (region)
        pp_rows_summarise(region, &stats);
    pp_request_reply(reply, &stats, sizeof(stats));
}

bool pp_api_request(const UWord *arguments, UWord *result)
{
    uint32_t region = (uint32_t)arguments[1];
    *result = 0;
    if (versions_differ && arguments[0] != PP_REQUEST_HELLO)
        return arguments[0] >> 16 == PP_REQUEST_HELLO >> 16;
    switch (arguments[0]) {
    case PP_REQUEST_HELLO:
        greet(arguments[1], arguments[2], (void *)arguments[3], arguments[4]);
        *result = PP_PROTOCOL_VERSION;
        break;
    case PP_REQUEST_GOODBYE:
        library_in_use = false;
        break;
    case PP_REQUEST_REGION:
        pp_driver.times_every_call = false;
        *result = pp_region_index((const char *)arguments[1]);
        break;
    case PP_REQUEST_BEGIN:
        begin(region, arguments[2]);
        break;
    case PP_REQUEST_END:
        end(region, (void *)arguments[2], arguments[3]);
        break;
    case PP_REQUEST_CANCEL:
        cancel(region);
        break;
    case PP_REQUEST_JOB_BEGIN:
    case PP_REQUEST_JOB_ENTER:
    case PP_REQUEST_JOB_LEAVE:
    case PP_REQUEST_JOB_CANCEL:
    case PP_REQUEST_JOB_END:
        serve_job((enum pp_request)arguments[0], (void *)arguments[1], arguments[2]);
        break;
    case PP_REQUEST_TAG:
        pp_recorder_tag(pp_running_recorder(PP_BY_API), (const char *)arguments[1],
                        (enum pp_tag_type)arguments[2], (const void *)arguments[3]);
        break;
    case PP_REQUEST_PAUSE:
        pp_running.pauses++;
        pp_counters_freeze(&pp_running.guest);
        break;
    case PP_REQUEST_RESUME:
        resume();
        break;
    case PP_REQUEST_REGISTER:
        register_thread((const char *)arguments[1]);
        break;
    case PP_REQUEST_UNREGISTER:
        pp_running_retire_recorder(PP_BY_API);
        while (pp_running.pauses)
            resume();
        break;
    case PP_REQUEST_BUDGET:
        *result = (UWord)pp_region_set_budget(pp_region_at(region), (const char *)arguments[2],
                                              *(const uint64_t *)arguments[3]);
        break;
    case PP_REQUEST_STATS:
        summarise(pp_region_at(region), (void *)arguments[2]);
        break;
    case PP_REQUEST_DUMP:
        *result = (UWord)pp_session_dump((const char *)arguments[1]);
        break;
    case PP_REQUEST_RESET:
        pp_session_reset();
        break;
    case PP_REQUEST_INCIDENT:
        if (arguments[1] < PP_INCIDENT_KINDS)
            pp_incident((enum pp_incident)arguments[1], NULL);
        break;
    default:
        return false;
    }
    return true;
}
