/* SPDX-License-Identifier: MIT */
#include "inlined_names.h"

#include <dwarf.h>
#include <string.h>

#include "function_names.h"

enum { MAX_DEPTH = 1024 };

struct search {
    GHashTable *names;
    GHashTable *listed; /* the addresses of the entries that are their origins */
};

/* The linker moves discarded code to address 0. */
static bool has_code(Dwarf_Die *entry)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    return dwarf_ranges(entry, 0, &base, &start, &end) > 0 && start != 0;
}

static void consider(const struct search *search, Dwarf_Die *call, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    if (!dwarf_formref_die(dwarf_attr(call, DW_AT_abstract_origin, &attribute), &origin) ||
        g_hash_table_contains(search->listed, origin.addr))
        return;
    const char *name = entry_name(call);
    /* A recursion, or a part that was split off and put back. */
    if (name == entry_name(function))
        return;
    g_hash_table_add(search->listed, origin.addr);
    /* _FORTIFY_SOURCE wraps a C function in a namesake, which goes on to call it. */
    if (!dwarf_hasattr_integrate(call, DW_AT_artificial) || strstr(name, "::"))
        g_hash_table_add(search->names, (void *)name);
}

/* `function` holds the scope's code, or is NULL. */
static void walk(const struct search *search, Dwarf_Die *scope, Dwarf_Die *function, unsigned depth)
{
    Dwarf_Die child;
    if (depth > MAX_DEPTH || dwarf_child(scope, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && function)
            consider(search, &child, function);
        if (tag == DW_TAG_subprogram)
            walk(search, &child, has_code(&child) ? &child : NULL, depth + 1);
        else
            walk(search, &child, function, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

void inlined_names_add(GHashTable *names, Dwarf_Die *unit)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    walk(&(struct search){names, listed}, unit, NULL, 0);
}
