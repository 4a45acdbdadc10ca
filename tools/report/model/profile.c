/* SPDX-License-Identifier: MIT */
#include "profile.h"

#include "budgets.h"
#include "line_costs.h"
#include "order.h"
#include "tree.h"

/* In a live file a child may be an iteration ahead of its parent, which then grows to hold it. */
static void derive_self(struct node *node)
{
    uint64_t below = 0;
    FOR_EACH (struct node, child, node->children) {
        derive_self(child);
        below += MIN(child->total, UINT64_MAX - below);
    }
    node->total = MAX(MAX(node->total, node->samples), below);
    node->self = node->total - below;
}

/* `cost` is that of all the iterations. */
static struct profile *finish(struct profile *profile, uint64_t cost, uint64_t lined_iterations)
{
    derive_self(profile->sites);
    double unit = profile->sampled ? (double)cost / (double)MAX(profile->sites->total, 1) : 1;
    profile->cost_factor = unit / (double)MAX(profile->iterations, 1);
    profile->line_runs_factor = 1 / (double)MAX(lined_iterations, 1);
    profile->line_cost_factor = profile->sampled ? profile->cost_factor : profile->line_runs_factor;
    return profile;
}

struct profile *profile_of_peak(const struct peak *peak)
{
    struct node *sites = tree_by_site(peak->recorded);
    if (!sites)
        return NULL;
    struct profile *profile = g_new(struct profile, 1);
    *profile = (struct profile){.sites = sites,
                                .lines = peak->lines ? g_hash_table_ref(peak->lines) : NULL,
                                .sampled = sites->samples > 0,
                                .iterations = 1};
    return finish(profile, peak->values[0], 1);
}

static void copy_sites(struct node *into, const struct node *from, bool leaves_out)
{
    into->total = less(MAX(from->total, from->samples), leaves_out ? from->left_out_total : 0);
    into->calls = less(from->calls, leaves_out ? from->left_out_calls : 0);
    FOR_EACH (const struct node, child, from->children)
        if (!leaves_out || child->samples || child->calls > child->left_out_calls ||
            child->total > child->left_out_total)
            copy_sites(site_node_child(into, child->site), child, leaves_out);
}

static struct profile *copy_region(const struct region *region, bool leaves_out)
{
    struct profile *profile = g_new0(struct profile, 1);
    profile->sampled = region->sites->samples > 0;
    copy_sites(profile->sites = site_node_new(region->sites->site), region->sites, leaves_out);
    profile->iterations =
        profile->sampled ? region->summary.metrics[0].figures.count : profile->sites->calls;
    line_costs_add(&profile->lines, region->lines);
    FOR_EACH_VALUE (struct line_cost, line, leaves_out ? profile->lines : NULL) {
        line->cost = less(line->cost, line->left_out_cost);
        line->runs = less(line->runs, line->left_out_runs);
    }
    return profile;
}

struct profile *profile_of_mean(const struct region *region)
{
    if (!region->sites)
        return NULL;
    return finish(copy_region(region, false), region->summary.metrics[0].figures.sum,
                  region->lined_iterations + region->sites->left_out_calls);
}

static void subtract_sites(struct node *from, const struct node *part)
{
    from->total = less(from->total, MAX(part->total, part->samples));
    from->calls = less(from->calls, part->calls);
    FOR_EACH (const struct node, child, part->children) {
        struct node *twin = site_node_find(from, child->site);
        /* A full tree tells no more sites apart. */
        if (!twin)
            twin = site_node_find(from, intern_site(child->site->function, NULL));
        if (twin)
            subtract_sites(twin, child);
    }
}

static void subtract(struct profile *profile, const struct peak *peak)
{
    struct node *sites = tree_by_site(peak->recorded);
    if (sites)
        subtract_sites(profile->sites, sites);
    node_free(sites);
    line_costs_subtract(profile->lines, peak->lines);
    profile->iterations--;
}

/* The recorder has left out what it knew for an outlier. The rest it has kept whole, if it could.
 */
static struct profile *derive_typical(const struct region *region)
{
    const struct pp_figures *costs = &region->summary.metrics[0].figures;
    struct profile *profile = copy_region(region, true);
    uint64_t cost = costs->sum;
    uint64_t lined = region->lined_iterations;
    uint64_t fence = region_fence(region);
    g_autoptr(GPtrArray) whole = region_whole_iterations(region);
    FOR_EACH (const struct peak, peak, whole) {
        bool is_worst = peak->values[0] == costs->max && peak == whole->pdata[0];
        if (peak->left_out || peak->warmup || !peak->recorded ||
            (peak->values[0] <= fence && !is_worst) ||
            (profile->iterations < 2 && costs->count > 1) || !profile->iterations)
            continue;
        subtract(profile, peak);
        cost = less(cost, peak->values[0]);
        lined = less(lined, peak->lines != NULL);
    }
    tree_drop_unused(profile->sites);
    return finish(profile, cost, lined);
}

struct profile *region_typical(const struct region *region)
{
    if (!region->typical && region->sites)
        ((struct region *)region)->typical = derive_typical(region);
    return region->typical;
}

static struct profile *derive_reference(const struct region *region, const struct peak *miss)
{
    const struct peak *peer = miss_peer(region, miss);
    const struct pp_budget_figures *all = &region->summary.metrics[miss->budget_metric].budgets;
    struct profile *profile = peer ? profile_of_peak(peer) : NULL;
    double size = profile ? (double)peer->budget : (double)all->sum / (double)all->count;
    /* Not the typical one, which leaves out the large ones that the mean budget holds. */
    if (!profile && (profile = profile_of_mean(region)) && miss->recorded &&
        profile->iterations > 1) {
        subtract(profile, miss);
        size = (double)less(all->sum, miss->budget) / (double)MAX(all->count - 1, 1);
        finish(profile, less(region->summary.metrics[0].figures.sum, miss->values[0]),
               profile->iterations);
    }
    if (!profile)
        return NULL;
    profile->scale = (double)miss->budget / MAX(size, 1);
    profile->cost_factor *= profile->scale;
    profile->line_cost_factor *= profile->scale;
    profile->line_runs_factor *= profile->scale;
    return profile;
}

struct profile *peak_reference(const struct region *region, const struct peak *peak)
{
    if (!miss_has_own_size(region, peak))
        return region_typical(region);
    if (!peak->reference)
        ((struct peak *)peak)->reference = derive_reference(region, peak);
    return peak->reference;
}

uint64_t region_fence(const struct region *region)
{
    return pp_outlier_fence(summary_percentile(&region->summary, 100),
                            summary_percentile(&region->summary, 500));
}

GPtrArray *region_whole_iterations(const struct region *region)
{
    GPtrArray *all = g_ptr_array_new();
    FOR_EACH (const struct thread, thread, region->threads)
        g_ptr_array_extend(all, thread->spikes, NULL, NULL);
    g_ptr_array_extend(all, region->peaks, NULL, NULL);
    g_ptr_array_extend(all, region->kept, NULL, NULL);
    g_ptr_array_extend(all, region->busiest, NULL, NULL);
    g_ptr_array_extend(all, region->misses, NULL, NULL);
    g_ptr_array_sort(all, order_peaks); /* which is stable */
    guint count = 0;
    FOR_EACH (struct peak, peak, all)
        if (!count || order_peaks(&peak, &all->pdata[count - 1]) != 0)
            all->pdata[count++] = peak;
    g_ptr_array_set_size(all, (int)count);
    return all;
}
