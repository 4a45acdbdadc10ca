/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "functions.h"

#include "images.h"
#include "text.h"
#include "watch.h"

enum entry_kind { UNKNOWN, NO_ENTRY, NAMED_ENTRY, UNNAMED_ENTRY };

struct pp_map pp_called_functions;
struct pp_map pp_all_functions;

static struct pp_map entry_kinds;

static bool is_stub(Addr address)
{
    enum { LONGEST = 16 };
    const HChar *name;
    if (VG_(DebugInfo_sect_kind)(NULL, address) == Vg_SectPLT)
        return true;
    /* The core knows .plt, but not .plt.got or .plt.sec. */
    if (!VG_(am_is_valid_for_client)(address, LONGEST, VKI_PROT_READ))
        return false;
    const uint8_t *code = (const uint8_t *)address;
    if (pp_same_bytes(code, "\xf3\x0f\x1e\xfa", 4)) /* endbr64 */
        code += 4;
    if (*code == 0xf2) /* bnd */
        code++;
    return pp_same_bytes(code, "\xff\x25", 2) && /* jmp *offset(%rip) */
           !VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), address, &name);
}

static struct {
    Addr start;
    Addr end;
} api;

struct pp_function *pp_function_describe(Addr entry)
{
    pp_code code = pp_code_at(entry);
    struct pp_function *function = pp_map_get(&pp_all_functions, code);
    if (!function) {
        function = PP_NEW(struct pp_function, 1);
        function->code = code;
        if (is_stub(entry))
            function->flags = PP_FUNCTION_STUB;
        else if ((function->region_name = pp_watch_match(entry)))
            function->flags = PP_FUNCTION_WATCHED;
        pp_map_set(&pp_all_functions, code, function);
    }
    if (entry >= api.start && entry < api.end)
        function->flags = PP_FUNCTION_API;
    pp_map_set(&pp_called_functions, entry, function);
    return function;
}

static enum entry_kind classify(Addr target)
{
    const HChar *name;
    DiEpoch epoch = VG_(current_DiEpoch)();
    if (VG_(get_fnname_if_entry)(epoch, target, &name))
        return VG_(strstr)(name, ".cold") ? NO_ENTRY : NAMED_ENTRY;
    if (VG_(get_fnname_raw)(epoch, target, &name))
        return NO_ENTRY;
    if (VG_(DebugInfo_sect_kind)(NULL, target) == Vg_SectPLT)
        return NAMED_ENTRY;
    if (pp_function_start_before(target) == target)
        return UNNAMED_ENTRY;
    return is_stub(target) ? UNNAMED_ENTRY : NO_ENTRY;
}

struct pp_function *pp_function_jumped_to(Addr target, bool conditional)
{
    enum entry_kind kind = (enum entry_kind)(uintptr_t)pp_map_get(&entry_kinds, target);
    if (kind == UNKNOWN) {
        kind = classify(target);
        pp_map_set(&entry_kinds, target, (void *)(uintptr_t)kind);
    }
    /* In stripped code, a branch to what has its own unwind entry is a branch to a cold part. */
    bool is_entry = kind == NAMED_ENTRY || (kind == UNNAMED_ENTRY && !conditional);
    return is_entry ? pp_function_called(target) : NULL;
}

void pp_functions_mark_api(Addr start, Addr end)
{
    api.start = start;
    api.end = end;
    for (size_t i = 0; i < pp_called_functions.capacity; i++) {
        const struct pp_map_entry *entry = &pp_called_functions.entries[i];
        if (entry->value && entry->key >= start && entry->key < end)
            ((struct pp_function *)entry->value)->flags = PP_FUNCTION_API;
    }
}

void pp_functions_unmap(Addr start, Addr end)
{
    pp_map_remove_range(&pp_called_functions, start, end);
    pp_map_remove_range(&entry_kinds, start, end);
    if (api.start >= start && api.start < end)
        api.end = api.start;
}
