/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "symbols.h"

/* The core keeps a file's symbols in the order of their addresses. */
static struct pp_symbol symbol_in(const DebugInfo *file, Addr entry)
{
    for (Int low = 0, high = VG_(DebugInfo_syms_howmany)(file); low < high;) {
        Int middle = low + (high - low) / 2;
        struct pp_symbol symbol;
        Addr start;
        VG_(DebugInfo_syms_getidx)
        (file, middle, &start, NULL, &symbol.name, &symbol.aliases, NULL, &symbol.is_ifunc, NULL);
        if (start == entry)
            return symbol;
        if (start < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct pp_symbol){0};
}

struct pp_symbol pp_symbol_at(Addr entry)
{
    const HChar *name;
    DiEpoch epoch = VG_(current_DiEpoch)();
    const DebugInfo *file = VG_(find_DebugInfo)(epoch, entry);
    if (file)
        return symbol_in(file, entry);
    /* That finds only what lies in .text. */
    struct pp_symbol symbol = {0};
    if (VG_(get_fnname_raw)(epoch, entry, &name))
        while (!symbol.name && (file = VG_(next_DebugInfo)(file)))
            symbol = symbol_in(file, entry);
    return symbol;
}

bool pp_symbol_exists(const char *pattern)
{
    for (const DebugInfo *file = NULL; (file = VG_(next_DebugInfo)(file));) {
        for (Int i = 0; i < VG_(DebugInfo_syms_howmany)(file); i++) {
            const HChar *name;
            Addr start;
            VG_(DebugInfo_syms_getidx)(file, i, &start, NULL, &name, NULL, NULL, NULL, NULL);
            if (VG_(string_match)(pattern, name) &&
                VG_(am_is_valid_for_client)(start, 1, VKI_PROT_EXEC))
                return true;
        }
    }
    return false;
}
