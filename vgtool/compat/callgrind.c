/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "callgrind.h"

#include "engine/capture.h"
#include "recorder/capture/open.h"
#include "settings/settings.h"
#include "vgtool/core/images.h"
#include "vgtool/cost_model/prices.h"
#include "vgtool/regions/helpers.h"
#include "vgtool/regions/iterations.h"

/* Translating a program twice over costs about as much as running this many blocks. */
enum { WORTH_RETRANSLATING = 20000000 };

struct pp_callgrind pp_callgrind = {
    .instrumenting = true, .collect_at_start = true, .tracks_from_start = true};

/* It becomes the tree of the region "callgrind" at the first dump. */
static struct pp_tree dump_tree;

static struct {
    uint64_t era; /* rises whenever the shadow stacks have missed something */
    uint64_t stopped_at;
    bool stops_are_brief;
} instrumentation;

void pp_callgrind_stop_thread(void)
{
    if (pp_running.callgrind.dump_track)
        pp_track_close(pp_running.callgrind.dump_track);
    pp_running.callgrind.dump_track = NULL;
}

void pp_callgrind_expect_no_dumps(void)
{
    if (pp_callgrind.tracks_from_start)
        pp_callgrind_stop_thread();
    pp_callgrind.tracks_from_start = false;
}

static void restart_dump(void)
{
    pp_callgrind_stop_thread();
    pp_counters_read(&pp_running.guest, pp_running.callgrind.dump_start);
    pp_running.callgrind.dump_track =
        pp_track_open(&pp_running.guest, &dump_tree, pp_running.guest.depth);
}

static void zero(void)
{
    pp_running.callgrind.instructions_zero =
        pp_counter_value(&pp_running.guest, pp_driver.instruction_counter);
    restart_dump();
}

static void set_frozen(bool *is_frozen, bool freeze)
{
    if (*is_frozen != freeze)
        (freeze ? pp_counters_freeze : pp_counters_thaw)(&pp_running.guest);
    *is_frozen = freeze;
}

void pp_callgrind_start_thread(void)
{
    pp_running.callgrind.instrumentation_era = instrumentation.era;
    set_frozen(&pp_running.callgrind.collection_off, !pp_callgrind.collect_at_start);
    if (pp_callgrind.tracks_from_start)
        zero();
}

void pp_callgrind_follow(void)
{
    if (PP_UNLIKELY(pp_running.callgrind.instrumentation_era != instrumentation.era)) {
        set_frozen(&pp_running.callgrind.instrumentation_off, true);
        pp_rebuild_shadow_stack();
        pp_running.callgrind.instrumentation_era = instrumentation.era;
    }
    set_frozen(&pp_running.callgrind.instrumentation_off, pp_callgrind.stopped);
}

static void dump(const char *label)
{
    static uint32_t kept;
    pp_driver.times_every_call = false;
    uint32_t index = pp_region_index("callgrind");
    struct pp_region *region = pp_region_at(index);
    if (!region || !pp_session_open())
        return;
    if (!pp_running.callgrind.dump_track)
        restart_dump();
    region->host_data = &dump_tree;
    struct pp_recorder *recorder = pp_running_recorder(PP_BY_DUMP);
    pp_code here = pp_code_at(VG_(get_IP)(pp_running.tid) - 1);
    if (!pp_iteration_open(recorder, index,
                           pp_shadow_stack_id(&pp_running.guest, pp_running.guest.depth, here)))
        return;
    struct pp_iteration *iteration = pp_recorder_match(recorder, index);
    VG_(memcpy)
    (iteration->start, pp_running.callgrind.dump_start, sizeof(pp_running.callgrind.dump_start));
    iteration->attachment = pp_running.callgrind.dump_track;
    pp_running.callgrind.dump_track = NULL;
    if (label)
        pp_recorder_tag(recorder, "label", PP_TAG_STRING, label);
    if (++kept > PP_MAX_KEPT)
        pp_incident(PP_TOO_MANY_KEPT, region);
    pp_iteration_end(recorder, 0, kept <= PP_MAX_KEPT);
    restart_dump();
}

static void start_instrumentation(void)
{
    if (!pp_callgrind.stopped)
        return;
    pp_callgrind.stopped = false;
    instrumentation.stops_are_brief =
        pp_callgrind.blocks_run - instrumentation.stopped_at < WORTH_RETRANSLATING;
    if (!pp_callgrind.instrumenting) {
        pp_callgrind.instrumenting = true;
        instrumentation.era++;
        pp_retranslate();
    }
    pp_callgrind_follow();
    zero();
}

/* A program that stops after each iteration only has its counters frozen, which is the faster way
 * for it. */
static void stop_instrumentation(void)
{
    if (pp_callgrind.stopped)
        return;
    pp_callgrind.stopped = true;
    instrumentation.stopped_at = pp_callgrind.blocks_run;
    if (!instrumentation.stops_are_brief) {
        pp_callgrind.instrumenting = false;
        pp_retranslate();
    }
    pp_callgrind_follow();
}

bool pp_callgrind_request(const UWord *arguments, UWord *result)
{
    *result = 0;
    switch (arguments[0]) {
    case PP_CALLGRIND_DUMP:
        dump(NULL);
        break;
    case PP_CALLGRIND_DUMP_AT:
        dump((const char *)arguments[1]);
        break;
    case PP_CALLGRIND_ZERO:
        zero();
        break;
    case PP_CALLGRIND_TOGGLE_COLLECT:
        set_frozen(&pp_running.callgrind.collection_off, !pp_running.callgrind.collection_off);
        break;
    case PP_CALLGRIND_START:
        start_instrumentation();
        break;
    case PP_CALLGRIND_STOP:
        stop_instrumentation();
        break;
    case PP_CALLGRIND_GET_TOTAL:
        *result = pp_counter_value(&pp_running.guest, pp_driver.instruction_counter) -
                  pp_running.callgrind.instructions_zero;
        break;
    default:
        return false;
    }
    return true;
}
