/* SPDX-License-Identifier: MIT */
/* The library hangs the time that a thread was off the CPU from its tree's root. The watcher knows
 * where some of it was spent. */
#include <string.h>

#include "line_costs.h"
#include "order.h"
#include "tools/report/util/intern.h"
#include "tree.h"
#include "waits.h"

static const struct {
    const char *name;
    pp_code code;
} leaves[] = {{KERNEL_LEAF, PP_CODE_KERNEL},
              {BLOCKED_LEAF, PP_CODE_BLOCKED},
              {PREEMPTED_LEAF, PP_CODE_PREEMPTED},
              {SUSPENDED_LEAF, PP_CODE_SUSPENDED}};
enum { BLOCKED = 1, PREEMPTED }; /* their places there */

static const struct location *location_of(size_t leaf)
{
    return intern_location(NULL, leaves[leaf].code, intern(leaves[leaf].name));
}

bool is_unsampled_leaf(const char *function)
{
    for (size_t i = 0; function[0] == '[' && i < PP_COUNT(leaves); i++)
        if (strcmp(function, leaves[i].name) == 0)
            return true;
    return false;
}

static uint64_t sum_of(const struct node *node, const char *leaf, bool in_samples)
{
    uint64_t sum = strcmp(node->function, leaf) != 0 ? 0 : in_samples ? node->samples : node->total;
    FOR_EACH (const struct node, child, node->children)
        sum += sum_of(child, leaf, in_samples);
    return sum;
}

uint64_t placed_cost(const struct node *root, const char *leaf)
{
    if (!root || !root->samples)
        return 0;
    if (strcmp(root->function, JOB_ROOT) == 0) {
        uint64_t sum = 0;
        FOR_EACH (const struct node, visit, root->children)
            sum += strcmp(visit->function, leaf) != 0 ? placed_cost(visit, leaf) : 0;
        return sum;
    }
    const struct node *at_root = node_find(root, intern(leaf));
    return less(sum_of(root, leaf, false), at_root ? at_root->total : 0);
}

/* A sampled node has its function's start, and a trail only a place inside it. */
static const struct site *site_under(const struct node *parent, const char *function,
                                     const struct location *call)
{
    for (guint i = 0; parent && i < parent->children->len; i++) {
        const struct node *child = parent->children->pdata[i];
        if (child->function == function && child->site->call == call)
            return child->site;
    }
    return NULL;
}

/* Of the frames that the root's function has in `trail`, the outermost; or SIZE_MAX. */
static size_t find_root(const struct node *root, const struct trail *trail)
{
    size_t at = trail->count;
    while (at-- && trail->places[at]->function != root->function) {
    }
    return at;
}

/* `model` is a tree whose sites are to be used where it has them, or NULL. */
static void place(struct node *root, const struct node *model, const struct peak_wait *wait,
                  uint32_t sample_hz)
{
    const struct site *unplaced = intern_site(location_of(BLOCKED), NULL);
    /* Below a job's root, each visit has its own. */
    if (strcmp(root->function, JOB_ROOT) == 0) {
        FOR_EACH (struct node, visit, root->children) {
            if (site_node_find(visit, unplaced) && find_root(visit, wait->trail) != SIZE_MAX) {
                place(visit, site_node_find(model, visit->site), wait, sample_hz);
                return;
            }
        }
    }
    struct node *source = site_node_find(root, unplaced);
    size_t at = find_root(root, wait->trail);
    if (!source ||
        (wait->kind != PP_WAIT_WOKEN && (wait->kind != PP_WAIT_BLOCKED || at == SIZE_MAX)))
        return;
    uint64_t samples = MIN(round_to_count((double)wait->amount * sample_hz / 1e9), source->samples);
    if (!samples)
        return;
    source->samples -= samples;
    struct node *node = root;
    for (size_t i = at == SIZE_MAX ? 0 : at; i--;) {
        const struct location *callee = wait->trail->places[i];
        const struct location *call = wait->trail->places[i + 1];
        const struct site *site = site_under(node, callee->function, call);
        site = site ? site : site_under(model, callee->function, call);
        node = site_node_child(node, site ? site : intern_site(callee, call));
        node->samples += samples;
        model = site_node_find(model, node->site);
    }
    const struct location *leaf = location_of(wait->kind == PP_WAIT_WOKEN ? PREEMPTED : BLOCKED);
    site_node_child(node, intern_site(leaf, at == SIZE_MAX ? NULL : wait->trail->places[0]))
        ->samples += samples;
}

/* Appends what has samples. */
static void record(GArray *recorded, uint32_t parent, const struct node *site)
{
    uint32_t index = recorded->len;
    g_array_append_vals(recorded,
                        &(struct recorded_node){site->site, parent, .samples = site->samples}, 1);
    FOR_EACH (const struct node, child, site->children)
        if (child->samples)
            record(recorded, index, child);
}

/* Takes `sites`, and returns it as it would have been recorded. */
static GArray *rebuild(struct node *sites, GHashTable **lines)
{
    GArray *recorded = g_array_new(false, false, sizeof(struct recorded_node));
    record(recorded, 0, sites);
    for (size_t i = 0; i < PP_COUNT(leaves); i++) {
        uint64_t samples = sum_of(sites, leaves[i].name, true);
        const struct location *leaf = location_of(i);
        if (samples && !*lines)
            *lines = line_costs_new();
        if (samples)
            line_costs_at(*lines, intern_stack(&(struct frame){.function = leaf->function}, 1),
                          leaf)
                ->cost = samples;
    }
    node_free(sites);
    return recorded;
}

void region_place_waits(struct region *region, const GArray *totals, uint32_t sample_hz)
{
    if (!region->sites || !region->sites->samples)
        return;
    for (guint i = 0; i < waits_count(totals); i++)
        place(region->sites, NULL, waits_at(totals, i), sample_hz);
    g_autoptr(GArray) recorded = rebuild(region->sites, &region->lines);
    region->sites = tree_by_site(recorded);
}

void peak_place_waits(struct peak *peak, const struct region *region, uint32_t sample_hz)
{
    if (!peak_samples(peak))
        return;
    struct node *sites = tree_by_site(peak->recorded);
    for (guint i = 0; i < waits_count(peak->waits); i++)
        place(sites, region->sites, waits_at(peak->waits, i), sample_hz);
    g_array_unref(peak->recorded);
    peak->recorded = rebuild(sites, &peak->lines);
    tree_forget(&peak->named);
}
