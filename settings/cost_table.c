/* SPDX-License-Identifier: MIT */
#include "cost_table.h"

#include "quantity.h"

static bool is_name_character(char c)
{
    return pp_is_digit(c) || c == '_' || (pp_lower(c) >= 'a' && pp_lower(c) <= 'z');
}

/* Spreadsheets save separators of their own, quotes, and empty cells. */
static bool is_cell_mark(char c)
{
    return c == ',' || c == ';' || c == '"';
}

static struct pp_span trim_cell(struct pp_span cell)
{
    for (size_t before = 0; before != cell.length;) {
        before = cell.length;
        cell = pp_trim(cell);
        if (cell.length && is_cell_mark(cell.start[0]))
            cell = pp_skip(cell, 1);
        if (cell.length && is_cell_mark(cell.start[cell.length - 1]))
            cell.length--;
    }
    return cell;
}

/* What parts the count from the name cannot also group its digits, unless, as in "1 000", what
 * follows is no number of its own. */
static bool has_two_columns(struct pp_span number)
{
    char behind = number.start[number.length];
    for (size_t at = 1; at + 1 < number.length; at++) {
        char next = number.start[at + 1];
        if (number.start[at] == '\t' ||
            (number.start[at] == behind && pp_is_digit(next) && next != '0'))
            return true;
    }
    return false;
}

static const char *parse_entry(struct pp_span line, pp_table_visitor *visit, void *context)
{
    size_t name_start = line.length;
    while (name_start && is_name_character(line.start[name_start - 1]))
        name_start--;
    struct pp_span name = pp_skip(line, name_start);
    struct pp_span number = trim_cell((struct pp_span){line.start, name_start});
    if (name.length == 0 || pp_is_digit(name.start[0]) || number.length == 0)
        return "expected a count and a name, as in \"31 Iop_DivF64\"";
    if (has_two_columns(number))
        return "it has two columns of numbers; keep one, and write it with no separator";
    uint64_t count = 0;
    const char *problem = pp_parse_count(number, &count);
    if (!problem && count > PP_MAX_TABLE_COUNT)
        problem = "the count is too large";
    return problem ? problem : visit(name, (uint32_t)count, context);
}

const char *pp_table_parse(struct pp_span text, pp_table_visitor *visit, void *context,
                           unsigned *line)
{
    *line = 1;
    if (pp_has_prefix(text, "\xff\xfe") || pp_has_prefix(text, "\xfe\xff"))
        return "the file is UTF-16; save it as UTF-8";
    if (pp_has_prefix(text, "\xef\xbb\xbf"))
        text = pp_skip(text, 3);
    bool any = false;
    for (; text.length; ++*line) {
        struct pp_span rest = trim_cell(pp_split(&text, "\r\n"));
        if (text.start[-1] == '\r' && pp_has_prefix(text, "\n"))
            text = pp_skip(text, 1);
        if (pp_has_prefix(rest, PP_TABLE_EXTENSION))
            rest = pp_skip(rest, sizeof(PP_TABLE_EXTENSION) - 1);
        struct pp_span entry = trim_cell(pp_split(&rest, "#"));
        const char *problem = entry.length ? parse_entry(entry, visit, context) : NULL;
        if (problem)
            return problem;
        any |= entry.length > 0;
    }
    *line = 1;
    return any ? NULL : "the table has no entries";
}
