/* SPDX-License-Identifier: MIT */
#include "focus.h"

#include <string.h>

#include "settings/function_names.h"
#include "tools/report/model/tree.h"

bool function_is_named(const char *function, const void *name)
{
    return strcmp(function, name) == 0 || pp_match_function(name, function, function).length ||
           (g_utf8_validate(function, -1, NULL) && g_utf8_validate(name, -1, NULL) &&
            g_pattern_match_simple(name, function));
}

static bool has_inlined(const struct node *node, const char *name)
{
    FOR_EACH (const struct node, child, node->children)
        if ((child->inlined && function_is_named(child->function, name)) ||
            has_inlined(child, name))
            return true;
    return false;
}

/* Takes `with_inlined`. `tree` has been made. */
static bool focus_tree(struct node **tree, struct node *with_inlined, const char *name)
{
    if (with_inlined && has_inlined(with_inlined, name)) {
        tree_focus(with_inlined, function_is_named, name);
        node_free(*tree);
        *tree = tree_without_inlined(with_inlined);
        tree_finish(*tree, with_inlined->total);
    } else if (!tree_focus(*tree, function_is_named, name)) {
        g_clear_pointer(tree, node_free);
    }
    node_free(with_inlined);
    return *tree != NULL;
}

bool focus_region(struct region *region, const char *name)
{
    bool found = region_tree(region) &&
                 focus_tree(&region->named.root, region_tree_with_inlined(region), name);
    const GPtrArray *lists[] = {region->peaks, region->kept, region->misses, region->busiest};
    for (size_t i = 0; i < PP_COUNT(lists); i++)
        FOR_EACH (struct peak, peak, lists[i])
            found |= peak_tree(peak) &&
                     focus_tree(&peak->named.root, peak_tree_with_inlined(peak), name);
    return found;
}

static bool focus_contrast(struct contrast *node, const char *name)
{
    if (function_is_named(node->function, name))
        return true;
    node->subject.total = node->reference.total = 0;
    guint count = 0;
    for (guint i = 0; i < node->children->len; i++) {
        struct contrast *child = node->children->pdata[i];
        if (!focus_contrast(child, name))
            continue;
        node->subject.total += child->subject.total;
        node->reference.total += child->reference.total;
        node->children->pdata[i] = node->children->pdata[count];
        node->children->pdata[count++] = child;
    }
    g_ptr_array_set_size(node->children, (int)count);
    return count > 0;
}

bool focus_explanation(struct explanation *explanation, const char *name)
{
    g_ptr_array_set_size(explanation->path, 0);
    explanation->changed = explanation->root;
    if (!focus_contrast(explanation->root, name) || explanation->root->subject.total <= 0)
        return false;
    /* So that the drawing reaches it, however deep it lies. */
    for (struct contrast *at = explanation->root; !function_is_named(at->function, name);)
        g_ptr_array_add(explanation->path, at = at->children->pdata[0]);
    return true;
}
