/* SPDX-License-Identifier: MIT */
#include "function_names.h"

#include <dwarf.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "tools/report/util/intern.h"

enum { MAX_DEPTH = 64 };

bool is_mangled(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

const char *plain_name(const char *symbol)
{
    static const char *const suffixes[] = {"@",           ".cold",      ".part.", ".isra.",
                                           ".constprop.", ".lto_priv.", ".llvm.", ".localalias"};
    g_autofree char *name = g_strdup(symbol);
    for (size_t i = 0; i < PP_COUNT(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix != name)
            *suffix = '\0';
    }
    char *demangled = cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    const char *plain = intern_field(demangled ? demangled : name, MAX_NAME_BYTES + 1);
    free(demangled);
    return plain;
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

/* `owner` is the nearest scope with a name to give, or NULL. */
static void list_owners(Dwarf_Die *parent, const Dwarf_Die *owner, unsigned depth,
                        GHashTable *owners)
{
    Dwarf_Die child;
    if (depth > MAX_DEPTH || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (is_scope(tag) && owner)
            g_hash_table_insert(owners, child.addr, g_memdup2(owner, sizeof(*owner)));
        if (is_scope(tag) || tag == DW_TAG_lexical_block)
            list_owners(&child, is_scope(tag) ? &child : owner, depth + 1, owners);
    } while (dwarf_siblingof(&child, &child) == 0);
}

/* An entry does not point to its parent, so each unit is walked once. */
static Dwarf_Die *owner_of(Dwarf_Die *entry)
{
    static GHashTable *owners; /* by an entry's address; a unit that was walked has NULL */
    if (!owners)
        owners = g_hash_table_new(NULL, NULL);
    Dwarf_Die unit;
    if (!dwarf_diecu(entry, &unit, NULL, NULL))
        return NULL;
    int language = dwarf_srclang(&unit);
    if (language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11)
        return NULL;
    if (g_hash_table_insert(owners, unit.addr, NULL))
        list_owners(&unit, NULL, 0, owners);
    return g_hash_table_lookup(owners, entry->addr);
}

static Dwarf_Die declaration_of(Dwarf_Die entry)
{
    Dwarf_Attribute link;
    for (unsigned i = 0; i < MAX_DEPTH; i++)
        if (!(dwarf_attr(&entry, DW_AT_abstract_origin, &link) ||
              dwarf_attr(&entry, DW_AT_specification, &link) ||
              dwarf_attr(&entry, DW_AT_signature, &link)) ||
            !dwarf_formref_die(&link, &entry))
            break;
    return entry;
}

static const char *mangled_name(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute) ||
                               dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &attribute)
                           ? dwarf_formstring(&attribute)
                           : NULL;
    /* Any other is a label for the assembler, as glibc's __GI_strlen. */
    return name && is_mangled(name) ? name : NULL;
}

/* `member` is the name of what the entry holds, or NULL. */
static const char *qualified_name(Dwarf_Die *entry, const char *member, unsigned depth)
{
    int tag = dwarf_tag(entry);
    bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    const char *name = is_function ? mangled_name(entry) : NULL;
    if (name)
        return plain_name(name);
    Dwarf_Die declaration = declaration_of(*entry);
    name = dwarf_diename(&declaration);
    if (!name && is_function)
        return intern("[inlined]");
    if (!name && tag == DW_TAG_namespace)
        name = "(anonymous namespace)";
    else if (!name || g_str_has_prefix(name, "<lambda"))
        name = name || (member && g_str_has_prefix(member, "operator()")) ? "{lambda}"
                                                                          : "{unnamed type}";
    Dwarf_Die *owner = depth < MAX_DEPTH ? owner_of(&declaration) : NULL;
    g_autofree char *whole =
        owner ? g_strconcat(qualified_name(owner, name, depth + 1), "::", name, NULL) : NULL;
    return intern_field(whole ? whole : name, MAX_NAME_BYTES + 1);
}

const char *entry_name(Dwarf_Die *entry)
{
    return qualified_name(entry, NULL, 0);
}
