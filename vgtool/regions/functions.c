/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "functions.h"

#include "base/text.h"
#include "function_patterns.h"
#include "vgtool/core/images.h"
#include "vgtool/hazards/names.h"

struct pp_map pp_called_functions;
struct pp_map pp_all_functions;
struct pp_map pp_jump_targets;
struct pp_function pp_no_function;

/* The core knows .plt, but not .plt.got or .plt.sec. */
static bool is_stub(Addr address)
{
    const HChar *name;
    return VG_(DebugInfo_sect_kind)(NULL, address) == Vg_SectPLT ||
           (pp_stub_at(address).slot &&
            !VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), address, &name));
}

static bool is_in_loader(Addr address)
{
    const DebugInfo *file = VG_(find_DebugInfo)(VG_(current_DiEpoch)(), address);
    return file && pp_has_prefix(pp_span_of(VG_(DebugInfo_get_soname)(file)), "ld-linux");
}

static bool is_named(const HChar *name, const char *pattern, const char *other)
{
    return VG_(string_match)(pattern, name) || VG_(string_match)(other, name);
}

static void learn_from_name(struct pp_tool_function *function, Addr entry)
{
    const HChar *name;
    if (!VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), entry, &name))
        return;
    function->loads_plugin = is_named(name, "dlopen", "dlopen@*");
    if (is_named(name, "*pthread_*join*", "*thrd_join*"))
        function->hand_over = PP_JOINS_THREAD;
    else if (is_named(name, "sem_post*", "_*sem_post"))
        function->hand_over = PP_POSTS_SEMAPHORE;
    else if (is_named(name, "sem_*wait*", "_*sem_*wait"))
        function->hand_over = PP_TAKES_SEMAPHORE;
}

/* One for each copy of the library. */
static struct api {
    Addr start;
    Addr end;
} * apis;
static size_t api_count;

static bool is_api(Addr entry)
{
    for (size_t i = 0; i < api_count; i++)
        if (entry >= apis[i].start && entry < apis[i].end)
            return true;
    return false;
}

struct pp_function *pp_function_describe(Addr entry)
{
    pp_code code = pp_code_at(entry);
    struct pp_function *function = pp_map_get(&pp_all_functions, code);
    if (!function) {
        function = &PP_NEW(struct pp_tool_function, 1)->base;
        function->code = code;
        pp_tool_function(function)->in_loader = is_in_loader(entry);
        learn_from_name(pp_tool_function(function), entry);
        if (is_stub(entry))
            function->flags = PP_FUNCTION_STUB;
        else
            pp_function_patterns_apply(pp_tool_function(function), entry);
        pp_hazard_names_learn(function, entry);
        pp_map_set(&pp_all_functions, code, function);
    }
    pp_tool_function(function)->entry = entry;
    if (is_api(entry))
        function->flags = PP_FUNCTION_API;
    pp_map_set(&pp_called_functions, entry, function);
    return function;
}

static bool is_entry(Addr target)
{
    const HChar *name;
    DiEpoch epoch = VG_(current_DiEpoch)();
    if (VG_(get_fnname_if_entry)(epoch, target, &name))
        return !VG_(strstr)(name, ".cold");
    return !VG_(get_fnname_raw)(epoch, target, &name) &&
           (pp_function_start_before(target) == target || is_stub(target));
}

struct pp_function *pp_jump_target_describe(Addr target)
{
    struct pp_function *function = is_entry(target) ? pp_function_called(target) : &pp_no_function;
    pp_map_set(&pp_jump_targets, target, function);
    return function;
}

/* In stripped code, a branch to what has its own unwind entry is a branch to a cold part. */
struct pp_function *pp_function_branched_to(Addr target)
{
    const HChar *name;
    bool is_named = VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), target, &name) ||
                    VG_(DebugInfo_sect_kind)(NULL, target) == Vg_SectPLT;
    return is_named ? pp_function_jumped_to(target) : NULL;
}

void pp_functions_mark_api(Addr start, Addr end)
{
    if (!is_api(start)) {
        PP_RESIZE(apis, api_count + 1);
        apis[api_count++] = (struct api){start, end};
    }
    for (size_t i = 0; i < pp_called_functions.capacity; i++) {
        struct pp_function *function = pp_map_at(&pp_called_functions, i);
        uint64_t entry = pp_called_functions.entries[i].key;
        if (function && entry >= start && entry < end)
            function->flags = PP_FUNCTION_API;
    }
}

void pp_functions_unmap(Addr start, Addr end)
{
    pp_map_remove_range(&pp_called_functions, start, end);
    pp_map_remove_range(&pp_jump_targets, start, end);
    for (size_t i = api_count; i--;)
        if (apis[i].start >= start && apis[i].start < end)
            apis[i] = apis[--api_count];
}
