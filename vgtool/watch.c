/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "watch.h"

#include <libvex_guest_amd64.h>

#include "function_names.h"
#include "iterations.h"
#include "shadow_stack.h"

#define REGISTER(name) offsetof(VexGuestAMD64State, guest_##name)

static const char **patterns;
static size_t pattern_count;

void pp_watch_add(const char *pattern)
{
    PP_RESIZE(patterns, pattern_count + 1);
    patterns[pattern_count++] = pattern;
}

bool pp_watch_is_used(void)
{
    return pattern_count > 0;
}

char *pp_watch_match(Addr entry)
{
    const HChar *name;
    DiEpoch epoch = VG_(current_DiEpoch)();
    if (pattern_count == 0 || !VG_(get_fnname_if_entry)(epoch, entry, &name))
        return NULL;
    char *demangled = VG_(strdup)("peakprof", name);
    VG_(get_fnname_raw)(epoch, entry, &name);
    char *region = NULL;
    for (size_t i = 0; i < pattern_count && !region; i++) {
        struct pp_span found = pp_match_function(patterns[i], name, demangled);
        if (found.length) {
            region = PP_NEW(char, found.length + 1);
            pp_copy(region, found.length + 1, found);
        }
    }
    VG_(free)(demangled);
    return region;
}

/* A register does not say how wide its value is. Small negative ints are the common case. */
static void tag_register(struct pp_recorder *lane, const char *key, size_t offset)
{
    uint64_t value = pp_guest_register((PtrdiffT)offset);
    if (value >> 24 == 0xff)
        value |= ~(uint64_t)UINT32_MAX;
    pp_recorder_tag(lane, key, PP_TAG_INT, &value);
}

bool pp_watch_begin(struct pp_function *function)
{
    /* peakprof's own calls to it are none of the program's. */
    if (pp_guest.api_frame)
        return false;
    if (function->region_name) {
        function->region = pp_region_index(function->region_name);
        VG_(free)(function->region_name);
        function->region_name = NULL;
    }
    struct pp_recorder *lane = pp_guest_lane(PP_LANE_WATCHED);
    for (const struct pp_iteration *open = lane->top; open > lane->open; open--)
        if (open->region == function->region)
            return false;
    if (function->region == PP_NO_REGION || (!pp_session.process && !pp_session_open()))
        return false;
    pp_iteration_begin(lane, function->region, pp_guest.depth,
                       pp_shadow_stack_id(pp_guest.depth, function->code));
    tag_register(lane, "arg0", REGISTER(RDI));
    tag_register(lane, "arg1", REGISTER(RSI));
    tag_register(lane, "arg2", REGISTER(RDX));
    tag_register(lane, "arg3", REGISTER(RCX));
    return true;
}

void pp_watch_end(const struct pp_function *function, bool returned)
{
    struct pp_recorder *lane = pp_guest_lane(PP_LANE_WATCHED);
    if (!pp_recorder_match(lane, function->region))
        return;
    if (returned)
        tag_register(lane, "return", REGISTER(RAX));
    pp_iteration_end(lane, 0, false);
}
