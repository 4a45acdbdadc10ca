/* SPDX-License-Identifier: MIT */
#include "paths.h"

#include <string.h>

#include "labels.h"

static void copy_into(struct node *into, const struct node *from)
{
    into->total = from->total;
    into->calls = from->calls;
    FOR_EACH (const struct node, child, from->children)
        copy_into(node_child(into, child->function), child);
}

static struct node *under_region(const struct region *region, const struct node *tree,
                                 uint64_t cost)
{
    struct node *root = node_new(region->name);
    if (tree)
        copy_into(tree->function == region->name ? root : node_child(root, tree->function), tree);
    root->total = cost;
    tree_finish(root, cost);
    return root;
}

struct node *paths_of(const struct region *region, const struct peak *peak)
{
    if (!peak)
        return under_region(region, region->tree, region->summary.metrics[0].figures.sum);
    struct node *root = under_region(region, peak->tree, peak->values[0]);
    struct node *node = root;
    for (size_t i = peak->tree ? 0 : MIN(peak->stack->count, MAX_TREE_DEPTH); i--;) {
        node = node_child(node, peak->stack->frames[i].function);
        node->total = root->total;
    }
    tree_finish(root, root->total);
    return root;
}

static bool holds(const struct node *whole, const struct node *share)
{
    if (!whole || whole->self < share->self)
        return false;
    FOR_EACH (const struct node, child, share->children)
        if (!holds(node_find(whole, child->function), child))
            return false;
    return true;
}

static void subtract(struct node *whole, const struct node *share)
{
    whole->self -= share->self;
    whole->total -= share->total;
    FOR_EACH (const struct node, child, share->children)
        subtract(node_find(whole, child->function), child);
}

struct node *paths_take(struct node *paths, const struct region *region, const struct peak *peak)
{
    struct node *share = under_region(region, peak->tree, peak->values[0]);
    if (peak->warmup || !holds(paths, share)) {
        node_free(share);
        return NULL;
    }
    subtract(paths, share);
    return share;
}

const char *fmt_node_name(const struct node *node)
{
    const char *name = safe_text(node->function);
    return name[strspn(name, " ")] ? name : "(no name)";
}
