/* SPDX-License-Identifier: MIT */
#include "paths.h"

#include <string.h>

#include "labels.h"
#include "tools/report/model/line_costs.h"
#include "tools/report/model/order.h"

/* A sampled tree does not say which samples were nested. */
static void copy_into(struct node *into, const struct node *from, bool outermost_only)
{
    uint64_t nested = outermost_only && from->per_call ? from->per_call->nested_total : 0;
    into->total = less(from->total, nested);
    into->samples = from->samples;
    into->calls = from->calls;
    /* The order decides how shares are rounded, so it must not be that of a merge. */
    g_ptr_array_sort(from->children, order_sites);
    FOR_EACH (const struct node, child, from->children)
        if (!outermost_only || !child->per_call || child->per_call->nested_total < child->total)
            copy_into(site_node_child(into, child->site), child, outermost_only);
}

/* `sites` may be NULL. */
static struct paths under_region(const struct region *region, const struct node *sites,
                                 GHashTable *lines, uint64_t cost, bool outermost_only)
{
    struct paths paths = {node_new(region->name), NULL};
    if (sites) {
        copy_into(sites->function == region->name ? paths.root
                                                  : node_child(paths.root, sites->function),
                  sites, outermost_only);
        paths.root->samples = sites->samples;
        line_costs_add(&paths.lines, lines);
    }
    paths.root->total = cost;
    tree_finish(paths.root, cost);
    return paths;
}

static struct paths paths_of_peak(const struct region *region, const struct peak *peak)
{
    struct node *sites = tree_by_site(peak->recorded);
    struct paths paths = under_region(region, sites, peak->lines, peak->values[0], false);
    node_free(sites);
    return paths;
}

/* Where only some iterations of a region are in `node`, its inner regions cannot be shared out. */
static void add_inner_regions(struct node *node, const struct part *part, unsigned depth)
{
    if (!part->inner || part->region->sites || depth == MAX_TREE_DEPTH ||
        node->total != part->region->summary.metrics[0].figures.sum)
        return;
    FOR_EACH (const struct part, inner, part->inner) {
        struct node *child = node_child(node, inner->region->name);
        child->total = inner->region->summary.nested_cost;
        add_inner_regions(child, inner, depth + 1);
    }
}

static struct paths paths_of_region(const struct part *part)
{
    const struct region *region = part->region;
    uint64_t sum = region->summary.metrics[0].figures.sum;
    uint64_t cost = sum - (part->outermost_only ? region->summary.nested_cost : 0);
    struct paths paths =
        under_region(region, cost || !sum ? region->sites : NULL, region->lines, cost, cost < sum);
    if (!region->sites) {
        add_inner_regions(paths.root, part, 1);
        tree_finish(paths.root, cost);
    }
    return paths;
}

struct paths paths_of(const struct part *part)
{
    const struct peak *peak = part->peak;
    if (!peak)
        return paths_of_region(part);
    struct paths paths = paths_of_peak(part->region, peak);
    if (peak->recorded)
        return paths;
    struct node *node = paths.root;
    for (size_t i = MIN(peak->stack->count, MAX_TREE_DEPTH); i--;) {
        node = node_child(node, peak->stack->frames[i].function);
        node->total = paths.root->total;
    }
    tree_finish(paths.root, paths.root->total);
    return paths;
}

static struct node *twin_of(const struct node *whole, const struct node *child)
{
    return child->site ? site_node_find(whole, child->site) : node_find(whole, child->function);
}

static bool holds(const struct node *whole, const struct node *share)
{
    if (!whole || whole->self < share->self)
        return false;
    FOR_EACH (const struct node, child, share->children)
        if (!holds(twin_of(whole, child), child))
            return false;
    return true;
}

static void subtract(struct node *whole, const struct node *share)
{
    whole->self -= share->self;
    whole->total -= share->total;
    FOR_EACH (const struct node, child, share->children)
        subtract(twin_of(whole, child), child);
}

struct paths paths_take(struct paths *paths, const struct part *part, const struct peak *peak)
{
    struct paths share = paths_of_peak(part->region, peak);
    if (peak->warmup || part->outermost_only || !holds(paths->root, share.root)) {
        paths_clear(&share);
        return share;
    }
    subtract(paths->root, share.root);
    line_costs_subtract(paths->lines, share.lines);
    return share;
}

void paths_clear(struct paths *paths)
{
    g_clear_pointer(&paths->root, node_free);
    g_clear_pointer(&paths->lines, g_hash_table_unref);
}

const char *fmt_frame_name(const char *function)
{
    const char *name = safe_text(function);
    return name[strspn(name, " ")] ? name : "(no name)";
}
