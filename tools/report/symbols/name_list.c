/* SPDX-License-Identifier: MIT */
#include "name_list.h"

#include <string.h>

#include "function_names.h"
#include "tools/report/util/intern.h"
#include "tools/report/util/spans.h"

struct name_list {
    char *text;
    GArray *spans; /* the item is a name in `text` */
};

static bool read_number(char **at, uint64_t *number)
{
    *at += strspn(*at, " \t");
    if (!g_ascii_isxdigit(**at))
        return false;
    *number = g_ascii_strtoull(*at, at, 16);
    return **at == ' ' || **at == '\t';
}

struct name_list *name_list_parse(const char *text, size_t size)
{
    struct name_list *list = g_new(struct name_list, 1);
    *list =
        (struct name_list){g_strndup(text, size), g_array_new(false, false, sizeof(struct span))};
    for (char *rest = list->text, *line; (line = strsep(&rest, "\n"));) {
        struct span span = {0};
        uint64_t length;
        if (!read_number(&line, &span.start) || !read_number(&line, &length) || !*g_strstrip(line))
            continue;
        span.end = span.start + length;
        span.item = line;
        g_array_append_val(list->spans, span);
    }
    spans_sort(list->spans, NULL);
    return list;
}

void name_list_free(struct name_list *list)
{
    if (!list)
        return;
    g_array_unref(list->spans);
    g_free(list->text);
    g_free(list);
}

static const char *name_of(const struct span *span)
{
    return is_mangled(span->item) ? plain_name(span->item)
                                  : intern_field(span->item, MAX_NAME_BYTES + 1);
}

const char *name_list_find(const struct name_list *list, uint64_t address, bool *disputed)
{
    const struct span *found = list ? spans_holder(list->spans, address) : NULL;
    if (!found)
        return NULL;
    const char *name = name_of(found);
    const struct span *all = (const void *)list->spans->data;
    for (ptrdiff_t i = found - all; i-- && all[i].reach > address;) {
        if (all[i].end > address && strcmp(all[i].item, found->item) != 0 &&
            name_of(&all[i]) != name) {
            *disputed = true;
            return NULL;
        }
    }
    return name;
}
