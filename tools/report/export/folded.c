/* SPDX-License-Identifier: MIT */
/* Folded stacks: "region;caller;callee cost", a line for each path with a cost of its own. */
#include <string.h>

#include "named_paths.h"

/* Readers take a line that ends in two numbers for the difference of two profiles. */
static bool ends_in_number(const char *name)
{
    const char *at = name + strlen(name);
    while (at > name && (g_ascii_isdigit(at[-1]) || at[-1] == '.'))
        at--;
    return at > name && g_ascii_isdigit(*at) &&
           g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(at)));
}

static void write_paths(FILE *out, GString *path, const struct node *node)
{
    size_t length = path->len;
    if (length)
        g_string_append_c(path, ';');
    for (const char *at = fmt_frame_name(node->function); *at; at++) {
        if (*at == ';')
            g_string_append(path, "\\x3b");
        else
            g_string_append_c(path, *at);
    }
    if (ends_in_number(fmt_frame_name(node->function)))
        g_string_append(path, FOLDED_NUMBER_END);
    if (node->self)
        fprintf(out, "%s %" G_GUINT64_FORMAT "\n", path->str, node->self);
    FOR_EACH (const struct node, child, node->children)
        write_paths(out, path, child);
    g_string_truncate(path, length);
}

void export_folded(FILE *out, const struct selection *selection)
{
    g_autoptr(GString) path = g_string_new(NULL);
    FOR_EACH (const struct part, part, selection->parts) {
        struct node *paths = named_paths_of(part, NULL);
        write_paths(out, path, paths);
        node_free(paths);
    }
}
