/* SPDX-License-Identifier: MIT */
#include "lines.h"

#include <dwarf.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "source_path.h"
#include "tools/report/util/intern.h"
#include "tools/report/util/spans.h"

enum { MAX_SCOPE_DEPTH = 256 };

struct unit {
    Dwarf_Die entry;
    GArray *functions; /* struct span; the item is a Dwarf_Die. NULL until it is needed. */
};

struct lines {
    uint64_t bias;
    GArray *units; /* struct span; the item is a struct unit */
};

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

/* The units' own ranges, since clang writes no .debug_aranges for libdw to go by. */
struct lines *lines_new(Dwarf *dwarf, uint64_t bias)
{
    struct lines *lines = g_new(struct lines, 1);
    *lines = (struct lines){bias, g_array_new(false, false, sizeof(struct span))};
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        struct span span = {0};
        Dwarf_Addr base;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&unit, next, &base, &span.start, &span.end)) > 0;) {
            /* The linker moves discarded functions to address 0. */
            if (span.start == 0)
                continue;
            if (!span.item)
                span.item = g_memdup2(&(struct unit){.entry = unit}, sizeof(struct unit));
            g_array_append_val(lines->units, span);
        }
    }
    spans_sort(lines->units, NULL);
    return lines;
}

/* dwarf_getfuncs() and dwarf_getscopes() miss lambdas, and calls that were inlined across units. */
static void list_functions(Dwarf_Die *scope, unsigned depth, GArray *functions)
{
    Dwarf_Die child;
    if (depth > MAX_SCOPE_DEPTH || dwarf_child(scope, &child) != 0)
        return;
    do {
        struct span span = {.preference = (int)functions->len};
        Dwarf_Addr base;
        for (ptrdiff_t next = 0;
             dwarf_tag(&child) == DW_TAG_subprogram &&
             (next = dwarf_ranges(&child, next, &base, &span.start, &span.end)) > 0;) {
            if (span.start == 0)
                continue;
            if (!span.item)
                span.item = g_memdup2(&child, sizeof(child));
            g_array_append_val(functions, span);
        }
        list_functions(&child, depth + 1, functions);
    } while (dwarf_siblingof(&child, &child) == 0);
}

/* Of functions that the linker folded into one, the first comes last and is found. */
static int order_functions(const void *first, const void *second)
{
    const struct span *a = first;
    const struct span *b = second;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(b->preference, a->preference);
}

/* Adds the inlined calls around `address`, outermost first. */
static void find_inlined(struct unit *unit, uint64_t address, GArray *calls)
{
    if (!unit->functions) {
        unit->functions = g_array_new(false, false, sizeof(struct span));
        list_functions(&unit->entry, 0, unit->functions);
        spans_sort(unit->functions, order_functions);
    }
    const Dwarf_Die *function = spans_find(unit->functions, address);
    if (!function)
        return;
    Dwarf_Die scope = *function;
    for (unsigned depth = 0; depth <= MAX_SCOPE_DEPTH && dwarf_child(&scope, &scope) == 0;
         depth++) {
        while (dwarf_haspc(&scope, address) <= 0)
            if (dwarf_siblingof(&scope, &scope) != 0)
                return;
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            g_array_append_val(calls, scope);
    }
}

static const char *inlined_name(Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    if (!name || !g_str_has_prefix(name, "_"))
        name = dwarf_diename(call);
    return name ? plain_name(name) : intern("[inlined]");
}

static uint64_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

static struct frame place(Dwarf_Die *unit, const char *file, uint64_t line)
{
    if (!file || !line)
        return (struct frame){0};
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    return (struct frame){.file = source_path(folder, file), .line = line};
}

static struct frame call_site(Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct frame){0};
    return place(unit, dwarf_filesrc(files, (size_t)number_of(call, DW_AT_call_file), NULL, NULL),
                 number_of(call, DW_AT_call_line));
}

const struct stack *lines_frames(const struct lines *lines, uint64_t address, const char *outermost)
{
    address -= lines->bias;
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    struct frame frame = {0};
    struct unit *found = (struct unit *)spans_find(lines->units, address);
    if (found) {
        Dwarf_Die unit = found->entry;
        Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
        int line = 0;
        if (row && dwarf_lineno(row, &line) == 0)
            frame = place(&unit, dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
        g_autoptr(GArray) calls = g_array_new(false, false, sizeof(Dwarf_Die));
        find_inlined(found, address, calls);
        for (guint i = calls->len; i--;) {
            Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
            frame.function = inlined_name(call);
            g_array_append_val(frames, frame);
            frame = call_site(&unit, call);
        }
    }
    frame.function = outermost;
    g_array_append_val(frames, frame);
    return intern_stack((const void *)frames->data, frames->len);
}

struct name_search {
    name_test *wanted;
    const void *context;
};

static int stop_at_first(Dwarf_Die *instance, void *unused)
{
    (void)instance, (void)unused;
    return DWARF_CB_ABORT;
}

/* A function that the compiler only specialised is marked as inline too, but has no instance. */
static int stop_at_inlined(Dwarf_Die *function, void *argument)
{
    const char *name = dwarf_diename(function);
    const struct name_search *search = argument;
    return name && dwarf_func_inline(function) && search->wanted(name, search->context) &&
                   dwarf_func_inline_instances(function, stop_at_first, NULL) > 0
               ? DWARF_CB_ABORT
               : DWARF_CB_OK;
}

bool unit_inlines(Dwarf_Die *unit, name_test *wanted, const void *context)
{
    return dwarf_getfuncs(unit, stop_at_inlined, &(struct name_search){wanted, context}, 0) > 0;
}
