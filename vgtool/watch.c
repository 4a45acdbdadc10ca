/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "watch.h"

#include <libvex_guest_amd64.h>
#include <pub_tool_libcfile.h>

#include "base/message.h"
#include "iterations.h"
#include "settings/function_names.h"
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

struct symbol {
    const HChar **aliases; /* ends with NULL, or is NULL */
    Bool is_ifunc;
};

/* The core keeps a file's symbols in the order of their addresses. */
static struct symbol symbol_at(const DebugInfo *file, Addr entry)
{
    for (Int low = 0, high = VG_(DebugInfo_syms_howmany)(file); low < high;) {
        Int middle = low + (high - low) / 2;
        struct symbol symbol;
        Addr start;
        VG_(DebugInfo_syms_getidx)
        (file, middle, &start, NULL, NULL, &symbol.aliases, NULL, &symbol.is_ifunc, NULL);
        if (start == entry)
            return symbol;
        if (start < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct symbol){0};
}

static void watch(struct pp_function *function, struct pp_span region)
{
    if (!region.length || function->flags)
        return;
    function->flags = PP_FUNCTION_WATCHED;
    function->region_name = PP_NEW(char, region.length + 1);
    pp_copy(function->region_name, region.length + 1, region);
}

static void consider_names(struct pp_function *function, Addr entry, const DebugInfo *file)
{
    const HChar *name;
    DiEpoch epoch = VG_(current_DiEpoch)();
    if (!VG_(get_fnname_if_entry)(epoch, entry, &name))
        return;
    char *demangled = VG_(strdup)("peakprof", name);
    VG_(get_fnname_raw)(epoch, entry, &name);
    struct symbol symbol = file ? symbol_at(file, entry) : (struct symbol){0};
    function->is_chooser = symbol.is_ifunc;
    for (size_t i = 0; i < pattern_count; i++) {
        /* The loader has private copies of memcpy, strlen and the like. */
        if (function->in_loader && patterns[i][0] != '_')
            continue;
        watch(function, pp_match_function(patterns[i], name, demangled));
        for (const HChar **alias = symbol.aliases; alias && *alias; alias++)
            watch(function, pp_match_function(patterns[i], *alias, *alias));
    }
    VG_(free)(demangled);
}

/* Reports call a function with no symbol `library+0xoffset`. */
static void consider_offset(struct pp_function *function, const DebugInfo *file)
{
    char name[VKI_PATH_MAX];
    pp_format(name, sizeof(name), "%s+0x%llx", VG_(basename)(VG_(DebugInfo_get_filename)(file)),
              (unsigned long long)PP_CODE_ADDRESS(function->code));
    for (size_t i = 0; i < pattern_count; i++)
        if (VG_(strcmp)(patterns[i], name) == 0)
            watch(function, pp_span_of(name));
}

void pp_watch_consider(struct pp_function *function, Addr entry)
{
    if (pattern_count == 0)
        return;
    const DebugInfo *file = VG_(find_DebugInfo)(VG_(current_DiEpoch)(), entry);
    consider_names(function, entry, file);
    if (file)
        consider_offset(function, file);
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
    if (function->is_chooser)
        return true;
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
    if (function->is_chooser) {
        if (returned)
            watch(pp_function_called(pp_guest_register(REGISTER(RAX))),
                  pp_span_of(function->region_name));
        return;
    }
    struct pp_recorder *lane = pp_guest_lane(PP_LANE_WATCHED);
    if (!pp_recorder_match(lane, function->region))
        return;
    if (returned)
        tag_register(lane, "return", REGISTER(RAX));
    pp_iteration_end(lane, 0, false);
}
