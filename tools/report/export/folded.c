/* SPDX-License-Identifier: MIT */
/* Folded stacks: "region;caller;callee cost", a line for each path with a cost of its own. */
#include "paths.h"

static void write_paths(FILE *out, GString *path, const struct node *node)
{
    size_t length = path->len;
    if (length)
        g_string_append_c(path, ';');
    for (const char *at = fmt_node_name(node); *at; at++) {
        if (*at == ';')
            g_string_append(path, "\\x3b");
        else
            g_string_append_c(path, *at);
    }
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
        struct node *paths = paths_of(part->region, part->peak);
        write_paths(out, path, paths);
        node_free(paths);
    }
}
