/* SPDX-License-Identifier: MIT */
#include "inlined_calls.h"

#include <dwarf.h>
#include <string.h>

#include "function_names.h"
#include "tools/report/model/model.h"
#include "tools/report/util/intern.h"

enum { MAX_DEPTH = 1024 };

/* From `start` up to the next one's. */
struct piece {
    uint64_t start;
    struct inlined_call *call;
};

struct range {
    uint64_t start;
    uint64_t end;
    struct inlined_call *call;
};

struct inlined_calls {
    GArray *pieces;
    GPtrArray *all;
};

static uint64_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

/* A caller's ranges come before those of its callees. */
static void list_ranges(Dwarf_Die *scope, struct inlined_call *caller, unsigned depth,
                        GPtrArray *all, GArray *ranges)
{
    Dwarf_Die child;
    if (depth > MAX_DEPTH || dwarf_child(scope, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        struct range range = {.call = caller};
        if (tag == DW_TAG_inlined_subroutine) {
            range.call = g_new(struct inlined_call, 1);
            *range.call =
                (struct inlined_call){child, caller, NULL, number_of(&child, DW_AT_call_file),
                                      number_of(&child, DW_AT_call_line)};
            g_ptr_array_add(all, range.call);
            Dwarf_Addr base;
            for (ptrdiff_t next = 0;
                 (next = dwarf_ranges(&child, next, &base, &range.start, &range.end)) > 0;)
                g_array_append_val(ranges, range);
        }
        if (tag != DW_TAG_subprogram)
            list_ranges(&child, range.call, depth + 1, all, ranges);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static int order_pieces(const void *first, const void *second)
{
    return ORDER(((const struct piece *)first)->start, ((const struct piece *)second)->start);
}

/* The last that starts at or before the address. The first starts at 0. */
static struct piece *piece_at(const GArray *pieces, uint64_t address)
{
    struct piece *found = (void *)pieces->data;
    for (guint count = pieces->len; count > 1; count -= count / 2)
        if (found[count / 2].start <= address)
            found += count / 2;
    return found;
}

struct inlined_calls *inlined_calls_read(Dwarf_Die *function)
{
    struct inlined_calls *calls = g_new(struct inlined_calls, 1);
    GArray *pieces = calls->pieces = g_array_new(false, true, sizeof(struct piece));
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));
    list_ranges(function, NULL, 0, calls->all = g_ptr_array_new(), ranges);
    g_array_set_size(pieces, 1);
    for (guint i = 0; i < ranges->len; i++) {
        const struct range *range = &g_array_index(ranges, struct range, i);
        g_array_append_vals(pieces, ((struct piece[]){{range->start, NULL}, {range->end, NULL}}),
                            2);
    }
    g_array_sort(pieces, order_pieces);
    for (guint i = 0; i < ranges->len; i++) {
        const struct range *range = &g_array_index(ranges, struct range, i);
        for (struct piece *piece = piece_at(pieces, range->start); piece->start < range->end;
             piece++)
            piece->call = range->call;
    }
    return calls;
}

struct inlined_call *inlined_calls_find(const struct inlined_calls *calls, uint64_t address)
{
    return piece_at(calls->pieces, address)->call;
}

/* A copy, move or destruction that the compiler wrote. A lambda's call is artificial too. */
static bool is_implicit_member(Dwarf_Die *call, const char *name)
{
    Dwarf_Attribute attribute;
    const char *own = dwarf_diename(call);
    return own && strstr(name, "::") && !g_str_has_prefix(own, "operator(") &&
           (own[0] == '~' || g_str_has_suffix(name, "&)")) &&
           dwarf_attr_integrate(call, DW_AT_artificial, &attribute);
}

const char *inlined_call_name(struct inlined_call *call)
{
    if (call->name)
        return call->name;
    call->name = entry_name(&call->entry);
    if (is_implicit_member(&call->entry, call->name))
        call->name = intern_format("%s" IMPLICIT_MEMBER, call->name);
    return call->name;
}
