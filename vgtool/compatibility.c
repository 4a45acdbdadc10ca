/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "compatibility.h"

#include <pub_tool_transtab.h>

#include "images.h"
#include "iterations.h"
#include "region_tree.h"
#include "settings/settings.h"
#include "shadow_stack.h"
#include "stack_switch.h"
#include "survey.h"

/* Translating a program twice over costs about as much as running this many blocks. */
enum { WORTH_RETRANSLATING = 20000000 };

struct pp_compatibility pp_compatibility = {
    .instrumenting = true, .collect_at_start = true, .tracks_from_start = true};

/* It becomes the tree of the region "callgrind" at the first dump. */
static struct pp_tree dump_tree;

static struct {
    uint64_t era; /* rises whenever the shadow stacks have missed something */
    uint64_t stopped_at;
    bool stops_are_brief;
} instrumentation;

static void retranslate(void)
{
    VG_(discard_translations_safely)(VKI_PAGE_SIZE, ~(SizeT)0 - VKI_PAGE_SIZE, "peakprof");
}

bool pp_cputil_request(const UWord *arguments, UWord *result)
{
    if (arguments[0] < PP_CPUTIL_REGISTER || arguments[0] > PP_CPUTIL_GET_DIVISOR)
        return false;
    if (!pp_model.counts_cycles) {
        pp_model.counts_cycles = true;
        retranslate();
    }
    pp_compatibility_expect_no_dumps();
    uint64_t cycles = pp_guest_count(pp_model.cycles);
    bool registers = arguments[0] == PP_CPUTIL_REGISTER && !pp_guest.has_cputil_counter;
    pp_guest.has_cputil_counter |= registers;
    if (registers || arguments[0] == PP_CPUTIL_CLEAR)
        pp_guest.cputil_zero = cycles;
    *result = 0;
    if (arguments[0] == PP_CPUTIL_GET_COUNTER && pp_guest.has_cputil_counter)
        *result = cycles - pp_guest.cputil_zero;
    if (arguments[0] == PP_CPUTIL_GET_DIVISOR)
        *result = pp_model.parameters[PP_DIVISOR];
    return true;
}

void pp_compatibility_stop_thread(void)
{
    if (pp_guest.dump_track)
        pp_track_close(pp_guest.dump_track);
    pp_guest.dump_track = NULL;
}

void pp_compatibility_expect_no_dumps(void)
{
    if (pp_compatibility.tracks_from_start)
        pp_compatibility_stop_thread();
    pp_compatibility.tracks_from_start = false;
}

static void restart_dump(void)
{
    pp_compatibility_stop_thread();
    pp_guest_read(pp_guest.dump_start);
    pp_guest.dump_track = pp_track_open(&dump_tree, pp_guest.depth);
}

static void zero(void)
{
    pp_guest.instructions_zero = pp_guest_count(pp_model.instructions);
    restart_dump();
}

static void set_hold(bool *held, bool hold)
{
    if (*held != hold)
        (hold ? pp_guest_hold : pp_guest_release)();
    *held = hold;
}

void pp_compatibility_start_thread(void)
{
    pp_guest.instrumentation_era = instrumentation.era;
    set_hold(&pp_guest.collection_off, !pp_compatibility.collect_at_start);
    if (pp_compatibility.tracks_from_start)
        zero();
}

void pp_compatibility_follow(void)
{
    if (PP_UNLIKELY(pp_guest.instrumentation_era != instrumentation.era)) {
        set_hold(&pp_guest.instrumentation_off, true);
        pp_shadow_stack_rebuild();
        pp_guest.instrumentation_era = instrumentation.era;
    }
    set_hold(&pp_guest.instrumentation_off, pp_compatibility.stopped);
}

static void dump(const char *label)
{
    static uint32_t kept;
    pp_surveying = false;
    uint32_t index = pp_region_index("callgrind");
    struct pp_region *region = pp_region_at(index);
    if (!region || !pp_session_open())
        return;
    if (!pp_guest.dump_track)
        restart_dump();
    region->host_data = &dump_tree;
    struct pp_recorder *lane = pp_guest_lane(PP_LANE_DUMPS);
    pp_code here = pp_code_at(VG_(get_IP)(pp_guest.tid) - 1);
    if (!pp_iteration_open(lane, index, pp_shadow_stack_id(pp_guest.depth, here)))
        return;
    struct pp_iteration *iteration = pp_recorder_match(lane, index);
    VG_(memcpy)(iteration->start, pp_guest.dump_start, sizeof(pp_guest.dump_start));
    iteration->tree = pp_guest.dump_track;
    pp_guest.dump_track = NULL;
    if (label)
        pp_recorder_tag(lane, "label", PP_TAG_STRING, label);
    if (++kept > PP_MAX_KEPT)
        pp_incident(PP_TOO_MANY_KEPT, region);
    pp_iteration_end(lane, 0, kept <= PP_MAX_KEPT);
    restart_dump();
}

static void start_instrumentation(void)
{
    if (!pp_compatibility.stopped)
        return;
    pp_compatibility.stopped = false;
    instrumentation.stops_are_brief =
        pp_compatibility.blocks_run - instrumentation.stopped_at < WORTH_RETRANSLATING;
    if (!pp_compatibility.instrumenting) {
        pp_compatibility.instrumenting = true;
        instrumentation.era++;
        retranslate();
    }
    pp_compatibility_follow();
    zero();
}

/* A program that stops after each iteration only has its counters held, which is the faster way
 * for it. */
static void stop_instrumentation(void)
{
    if (pp_compatibility.stopped)
        return;
    pp_compatibility.stopped = true;
    instrumentation.stopped_at = pp_compatibility.blocks_run;
    if (!instrumentation.stops_are_brief) {
        pp_compatibility.instrumenting = false;
        retranslate();
    }
    pp_compatibility_follow();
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
        set_hold(&pp_guest.collection_off, !pp_guest.collection_off);
        break;
    case PP_CALLGRIND_START:
        start_instrumentation();
        break;
    case PP_CALLGRIND_STOP:
        stop_instrumentation();
        break;
    case PP_CALLGRIND_GET_TOTAL:
        *result = pp_guest_count(pp_model.instructions) - pp_guest.instructions_zero;
        break;
    default:
        return false;
    }
    return true;
}
