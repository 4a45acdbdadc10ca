/* SPDX-License-Identifier: MIT */
#include "lines.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "debug_sections.h"
#include "inlined_calls.h"
#include "inlined_names.h"
#include "line_table.h"
#include "source_path.h"
#include "tools/report/util/intern.h"
#include "tools/report/util/spans.h"

enum { MAX_SCOPE_DEPTH = 256 };

struct function {
    Dwarf_Die entry;
    struct inlined_calls *calls; /* NULL until they are needed */
};

/* All but `entry` is read when it is first needed. */
struct unit {
    Dwarf_Die entry;
    GArray *functions; /* struct span; the item is a struct function */
    struct line_table *rows;
    Dwarf_Files *files;
    size_t file_count;
    const char **paths; /* by file */
};

/* All that an address's frames depend on. */
struct place {
    const struct line_row *row;
    const struct inlined_call *call;
    const char *outermost;
};

struct lines {
    Dwarf *dwarf;
    uint64_t bias;
    const GArray *symbols;
    GArray *units;       /* struct span; the item is a struct unit */
    GHashTable *defined; /* names; NULL until they are needed */
    GHashTable *inlined; /* likewise */
    struct place last;   /* the next address is mostly a neighbour */
    const struct stack *last_frames;
};

/* The linker moves discarded code to address 0. */
static void add_ranges(GArray *spans, Dwarf_Die *entry, const void *item, size_t size)
{
    struct span span = {0};
    Dwarf_Addr base;
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(entry, next, &base, &span.start, &span.end)) > 0;) {
        if (span.start == 0 || span.start >= span.end)
            continue;
        if (!span.item)
            span.item = g_memdup2(item, size);
        g_array_append_val(spans, span);
    }
}

/* The units' own ranges, since clang writes no .debug_aranges for libdw to go by. */
struct lines *lines_new(Dwarf *dwarf, uint64_t bias, const GArray *symbols)
{
    struct lines *lines = g_new(struct lines, 1);
    *lines = (struct lines){dwarf, bias, symbols,
                            .units = g_array_new(false, false, sizeof(struct span))};
    struct unit unit = {0};
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit.entry, NULL) == 0;)
        add_ranges(lines->units, &unit.entry, &unit, sizeof(unit));
    spans_sort(lines->units, NULL);
    return lines;
}

/* With -gsplit-dwarf a unit is a skeleton, and its entries are in another file. False if that is
 * lost; `contents` is the skeleton then. */
static bool find_contents(Dwarf_Die *unit, Dwarf_Die *contents)
{
    uint8_t type = 0;
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    *contents = type == DW_UT_skeleton && split.addr ? split : *unit;
    return type != DW_UT_skeleton || split.addr;
}

/* dwarf_getfuncs() and dwarf_getscopes() miss lambdas, and calls that were inlined across units. */
static void list_functions(Dwarf_Die *scope, unsigned depth, GArray *functions)
{
    struct function child = {0};
    if (depth > MAX_SCOPE_DEPTH || dwarf_child(scope, &child.entry) != 0)
        return;
    do {
        if (dwarf_tag(&child.entry) == DW_TAG_subprogram)
            add_ranges(functions, &child.entry, &child, sizeof(child));
        list_functions(&child.entry, depth + 1, functions);
    } while (dwarf_siblingof(&child.entry, &child.entry) == 0);
}

/* gold leaves a discarded function at its offset in its section, which may be inside another. */
static void drop_discarded(const struct lines *lines, GArray *functions)
{
    for (guint i = 0; i < functions->len; i++) {
        struct span *function = &g_array_index(functions, struct span, i);
        uint64_t start = function->start + lines->bias;
        const struct span *symbol = spans_holder(lines->symbols, start);
        if (symbol && symbol->start != start)
            function->end = function->start;
    }
}

static struct line_table *read_rows(const struct lines *lines, Dwarf_Die *unit)
{
    Elf *file = dwarf_getelf(lines->dwarf);
    const Elf_Data *section = debug_section(file, "line");
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!section || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        offset >= section->d_size)
        return NULL;
    return line_table_read((const uint8_t *)section->d_buf + offset,
                           section->d_size - (size_t)offset,
                           elf_getident(file, NULL)[EI_DATA] == ELFDATA2MSB);
}

static void read_unit(const struct lines *lines, struct unit *unit)
{
    Dwarf_Die contents;
    find_contents(&unit->entry, &contents);
    unit->functions = g_array_new(false, false, sizeof(struct span));
    list_functions(&contents, 0, unit->functions);
    drop_discarded(lines, unit->functions);
    spans_sort(unit->functions, NULL);
    unit->rows = read_rows(lines, &unit->entry);
    if (dwarf_getsrcfiles(&unit->entry, &unit->files, &unit->file_count) != 0)
        unit->file_count = 0;
    unit->paths = g_new0(const char *, unit->file_count);
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

static struct frame frame_at(struct unit *unit, uint64_t file, uint64_t line)
{
    if (!line || file >= unit->file_count)
        return (struct frame){0};
    if (!unit->paths[file])
        unit->paths[file] = source_path(text_of(&unit->entry, DW_AT_comp_dir),
                                        dwarf_filesrc(unit->files, (size_t)file, NULL, NULL));
    return (struct frame){.file = unit->paths[file], .line = line};
}

static struct inlined_call *innermost_call(const struct unit *unit, uint64_t address)
{
    struct function *function = (struct function *)spans_find(unit->functions, address);
    if (function && !function->calls)
        function->calls = inlined_calls_read(&function->entry);
    return function ? inlined_calls_find(function->calls, address) : NULL;
}

const struct stack *lines_frames(struct lines *lines, uint64_t address, const char *outermost)
{
    address -= lines->bias;
    struct unit *unit = (struct unit *)spans_find(lines->units, address);
    if (unit && !unit->functions)
        read_unit(lines, unit);
    const struct line_row *row = unit && unit->rows ? line_table_find(unit->rows, address) : NULL;
    struct inlined_call *call = unit ? innermost_call(unit, address) : NULL;
    struct place place = {row, call, outermost};
    if (lines->last_frames && memcmp(&place, &lines->last, sizeof(place)) == 0)
        return lines->last_frames;
    g_autoptr(GArray) frames = g_array_sized_new(false, false, sizeof(struct frame), 8);
    struct frame frame = row ? frame_at(unit, row->file, row->line) : (struct frame){0};
    for (; call; call = call->caller) {
        frame.function = inlined_call_name(call);
        g_array_append_val(frames, frame);
        frame = frame_at(unit, call->file, call->line);
    }
    frame.function = outermost;
    g_array_append_val(frames, frame);
    lines->last = place;
    return lines->last_frames = intern_stack((const void *)frames->data, frames->len);
}

Dwarf *lines_dwarf(const struct lines *lines)
{
    return lines->dwarf;
}

bool lines_function(struct lines *lines, uint64_t *address, Dwarf_Die *entry)
{
    *address -= lines->bias;
    struct unit *unit = (struct unit *)spans_find(lines->units, *address);
    if (unit && !unit->functions)
        read_unit(lines, unit);
    const struct span *function = unit ? spans_holder(unit->functions, *address) : NULL;
    if (!function || function->start != *address)
        return false;
    *entry = ((const struct function *)function->item)->entry;
    return true;
}

const char *lines_missing_part(struct lines *lines, uint64_t address)
{
    struct unit *unit = (struct unit *)spans_find(lines->units, address - lines->bias);
    Dwarf_Die contents;
    if (!unit || find_contents(&unit->entry, &contents))
        return NULL;
    const char *name = text_of(&unit->entry, DW_AT_dwo_name);
    if (!name)
        name = text_of(&unit->entry, DW_AT_GNU_dwo_name);
    return source_path(text_of(&unit->entry, DW_AT_comp_dir), name ? name : "?.dwo");
}

/* Returns `names`, with what `add` finds in each unit. */
static GHashTable *collect(const struct lines *lines, GHashTable *names,
                           void (*add)(GHashTable *, Dwarf_Die *))
{
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         lines->dwarf && dwarf_get_units(lines->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Die contents;
        find_contents(&unit, &contents);
        add(names, &contents);
    }
    return names;
}

static int note_name(Dwarf_Die *function, void *names)
{
    const char *name = dwarf_diename(function);
    if (name)
        g_hash_table_add(names, (void *)name);
    return DWARF_CB_OK;
}

static void add_defined(GHashTable *names, Dwarf_Die *unit)
{
    dwarf_getfuncs(unit, note_name, names, 0);
}

bool lines_define(struct lines *lines, const char *name)
{
    if (!lines->defined)
        lines->defined = collect(lines, g_hash_table_new(g_str_hash, g_str_equal), add_defined);
    return g_hash_table_contains(lines->defined, name);
}

bool lines_inline(struct lines *lines, name_test *wanted, const void *context)
{
    if (!lines->inlined)
        lines->inlined = collect(lines, g_hash_table_new(NULL, NULL), inlined_names_add);
    FOR_EACH_VALUE (const char, name, lines->inlined)
        if (wanted(name, context))
            return true;
    return false;
}
