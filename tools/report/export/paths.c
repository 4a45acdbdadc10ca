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

/* A sampled tree does not say which samples were nested, and shares out `part` of each cost. */
static void copy_outermost(struct node *into, const struct node *from, double part)
{
    into->total = from->per_call ? from->total - MIN(from->per_call->nested_total, from->total)
                                 : (uint64_t)((double)from->total * part);
    into->calls = from->calls;
    FOR_EACH (const struct node, child, from->children)
        if (!child->per_call || child->per_call->nested_total < child->total)
            copy_outermost(node_child(into, child->function), child, part);
}

/* Where only some iterations of a region are in `node`, its inner regions cannot be shared out. */
static void add_inner_regions(struct node *node, const struct part *part, unsigned depth)
{
    if (!part->inner || part->region->tree || depth == MAX_TREE_DEPTH ||
        node->total != part->region->summary.metrics[0].figures.sum)
        return;
    FOR_EACH (const struct part, inner, part->inner) {
        struct node *child = node_child(node, inner->region->name);
        child->total = inner->region->summary.nested_cost;
        add_inner_regions(child, inner, depth + 1);
    }
}

static struct node *paths_of_region(const struct part *part)
{
    const struct region *region = part->region;
    const struct node *tree = region->tree;
    uint64_t sum = region->summary.metrics[0].figures.sum;
    uint64_t cost = sum - (part->outermost_only ? region->summary.nested_cost : 0);
    struct node *root = under_region(region, cost == sum ? tree : NULL, cost);
    if (tree && cost && cost < sum)
        copy_outermost(tree->function == region->name ? root : node_child(root, tree->function),
                       tree, (double)cost / (double)sum);
    root->total = cost;
    add_inner_regions(root, part, 1);
    tree_finish(root, cost);
    return root;
}

struct node *paths_of(const struct part *part)
{
    const struct peak *peak = part->peak;
    if (!peak)
        return paths_of_region(part);
    struct node *root = under_region(part->region, peak->tree, peak->values[0]);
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

struct node *paths_take(struct node *paths, const struct part *part, const struct peak *peak)
{
    struct node *share = under_region(part->region, peak->tree, peak->values[0]);
    if (peak->warmup || part->outermost_only || !holds(paths, share)) {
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
