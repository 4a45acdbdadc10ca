/* SPDX-License-Identifier: MIT */
#include "symbol_table.h"

#include <string.h>

#include "function_names.h"
#include "tools/report/util/basics.h"

/* Bits of a span's preference. */
enum { NO_ALIAS = 1, PUBLIC = 2 };

static int order_symbols(const void *first, const void *second)
{
    const struct span *a = first;
    const struct span *b = second;
    if (a->start != b->start || a->end != b->end)
        return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->end, b->end);
    int order = ORDER(strspn(b->item, "_"), strspn(a->item, "_"));
    if (!order)
        order = ORDER(a->preference, b->preference);
    if (!order)
        order = ORDER(strcspn(b->item, "@"), strcspn(a->item, "@"));
    return order ? order : strcmp(b->item, a->item);
}

static int preference_of(const GElf_Sym *symbol, const char *name)
{
    /* glibc keeps dead names such as cfree, under a version that is not the default. */
    if (strchr(name, '@') && !strstr(name, "@@"))
        return 0;
    int binding = GELF_ST_BIND(symbol->st_info);
    bool looks_own = is_mangled(name) || (name[0] != '_' && binding != STB_WEAK);
    return (binding != STB_LOCAL ? PUBLIC : 0) |
           (looks_own && GELF_ST_TYPE(symbol->st_info) == STT_FUNC ? NO_ALIAS : 0);
}

static bool is_arm(Dwfl_Module *module)
{
    GElf_Addr bias;
    GElf_Ehdr header;
    return gelf_getehdr(dwfl_module_getelf(module, &bias), &header) && header.e_machine == EM_ARM;
}

/* libdw's own look-up walks the whole table for each address. */
GArray *symbol_table_read(Dwfl_Module *module)
{
    GArray *symbols = g_array_new(false, false, sizeof(struct span));
    int count = dwfl_module_getsymtab(module);
    bool has_thumb_bits = is_arm(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &start, &section, NULL, NULL);
        if (!name || !name[0] || name[0] == '$' || section == SHN_UNDEF)
            continue;
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
            continue;
        if (has_thumb_bits && type != STT_NOTYPE)
            start &= ~(GElf_Addr)1;
        struct span span = {.start = start,
                            .end = start + MAX(symbol.st_size, 1),
                            .item = name,
                            .preference = preference_of(&symbol, name)};
        g_array_append_val(symbols, span);
    }
    spans_sort(symbols, order_symbols);
    return symbols;
}

static int order_names(const void *first, const void *second)
{
    return strcmp(plain_name(*(const char *const *)first),
                  plain_name(*(const char *const *)second));
}

GPtrArray *symbol_table_namesakes(const GArray *symbols, const struct span *symbol)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const struct span *all = (const void *)symbols->data;
    for (ptrdiff_t i = symbol - all;
         i >= 0 && all[i].start == symbol->start && all[i].end == symbol->end; i--)
        if (all[i].preference & NO_ALIAS && g_hash_table_add(seen, (void *)plain_name(all[i].item)))
            g_ptr_array_add(names, (void *)all[i].item);
    g_ptr_array_sort(names, order_names);
    return names;
}
