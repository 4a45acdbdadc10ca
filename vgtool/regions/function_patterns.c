/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "function_patterns.h"

#include <pub_tool_libcfile.h>

#include "base/message.h"
#include "settings/function_names.h"
#include "vgtool/core/images.h"
#include "vgtool/core/symbols.h"

static const char **patterns;
static size_t pattern_count;

void pp_function_patterns_add(const char *pattern)
{
    PP_RESIZE(patterns, pattern_count + 1);
    patterns[pattern_count++] = pattern;
    pp_patterns_order(patterns, pattern_count);
}

bool pp_function_patterns_exist(void)
{
    return pattern_count > 0;
}

void pp_function_make_region(struct pp_tool_function *function, struct pp_span region)
{
    if (!region.length || function->base.flags)
        return;
    function->base.flags = PP_FUNCTION_REGION;
    function->region_name = PP_NEW(char, region.length + 1);
    pp_copy(function->region_name, region.length + 1, region);
}

static void consider_symbol(struct pp_tool_function *function, const char *pattern,
                            const char *symbol)
{
    /* The loader has private copies of memcpy, strlen and the like. */
    if (function->in_loader && pattern[0] != '_')
        return;
    const HChar *demangled;
    VG_(demangle)(True, True, symbol, &demangled);
    struct pp_span region = pp_match_function(pattern, symbol, demangled);
    if (region.length && !function->base.flags)
        function->lacks_beginning = pp_is_split_part(symbol) && !pp_names_a_clone(pattern);
    pp_function_make_region(function, region);
}

static void consider_names(struct pp_tool_function *function, Addr entry)
{
    const HChar *name;
    DiEpoch epoch = VG_(current_DiEpoch)();
    if (!VG_(get_fnname_if_entry)(epoch, entry, &name))
        return;
    VG_(get_fnname_raw)(epoch, entry, &name);
    struct pp_symbol symbol = pp_symbol_at(entry);
    function->is_chooser = symbol.is_ifunc;
    for (size_t i = 0; i < pattern_count; i++) {
        consider_symbol(function, patterns[i], name);
        for (const HChar **alias = symbol.aliases; alias && *alias; alias++)
            consider_symbol(function, patterns[i], *alias);
    }
}

static void consider_exports(struct pp_tool_function *function, Addr entry)
{
    struct pp_exports exports = pp_exports_without_file(entry);
    for (struct pp_export each; pp_exports_next(&exports, &each);)
        for (size_t i = 0;
             each.address == PP_CODE_ADDRESS(function->base.code) && i < pattern_count; i++)
            consider_symbol(function, patterns[i], each.name);
}

/* Reports call a function with no symbol `library+0xoffset`. */
static void consider_offset(struct pp_tool_function *function, Addr entry, const DebugInfo *file)
{
    char name[VKI_PATH_MAX];
    pp_format(name, sizeof(name), "%s+0x%llx", VG_(basename)(VG_(DebugInfo_get_filename)(file)),
              (unsigned long long)PP_CODE_ADDRESS(function->base.code));
    for (size_t i = 0; i < pattern_count; i++) {
        const HChar *symbol;
        if (!pp_match_place(patterns[i], name))
            continue;
        if (VG_(strcmp)(patterns[i], name) != 0 &&
            VG_(get_fnname_raw)(VG_(current_DiEpoch)(), entry, &symbol))
            consider_symbol(function, "*", symbol);
        else
            pp_function_make_region(function, pp_span_of(name));
    }
}

void pp_function_patterns_apply(struct pp_tool_function *function, Addr entry)
{
    if (pattern_count == 0)
        return;
    const DebugInfo *file = VG_(find_DebugInfo)(VG_(current_DiEpoch)(), entry);
    consider_names(function, entry);
    consider_exports(function, entry);
    if (file)
        consider_offset(function, entry, file);
}
