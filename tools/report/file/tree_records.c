/* SPDX-License-Identifier: MIT */
/* From arrays of nodes to trees, each both by name and by site. */
#include <string.h>

#include "format/call_figures.h"
#include "reading.h"
#include "tools/report/model/tree.h"

/* Where a stored node went. */
struct placed {
    struct node *named;
    struct node *sited;
    uint32_t parent;
    unsigned depth;
};

struct stored_node {
    pp_code function;
    pp_code call_site;
    uint32_t parent;
    struct node figures;
};

/* Adds the next node of an array, whose earlier ones are in `placed`. */
static bool place_node(struct reading *reading, GArray *placed, const struct region *region,
                       const struct stored_node *stored)
{
    struct resolver *resolver = reading->resolver;
    bool is_region = !placed->len && !stored->function;
    const struct location *function = is_region ? intern_location(NULL, 0, region->name)
                                                : resolver_location(resolver, stored->function);
    const char *name = function->function;
    if (!reading_charge(reading, 2 * sizeof(struct node) + ITEM_OVERHEAD + strlen(name) +
                                     (stored->figures.per_call ? sizeof(struct call_figures) : 0)))
        return false;
    const struct site *site = intern_site(
        function, stored->call_site ? resolver_location(resolver, stored->call_site) : NULL);
    struct placed here;
    if (placed->len == 0) {
        here = (struct placed){.named = node_new(name), .sited = site_node_new(site)};
    } else {
        if (stored->parent >= placed->len)
            return false;
        here = g_array_index(placed, struct placed, stored->parent);
        /* A cold part's cost is in its function's total already. */
        if (name == here.named->function && resolver_function(resolver, stored->function).cold) {
            g_array_append_val(placed, here);
            return true;
        }
        if (here.depth >= MAX_TREE_DEPTH)
            return false;
        here = (struct placed){node_child(here.named, name), site_node_child(here.sited, site),
                               stored->parent, here.depth + 1};
    }
    node_add(here.named, &stored->figures);
    node_add(here.sited, &stored->figures);
    g_array_append_val(placed, here);
    return true;
}

static struct placed root_of(const GArray *placed)
{
    return placed->len ? g_array_index(placed, struct placed, 0) : (struct placed){0};
}

static void free_trees(const GArray *placed)
{
    node_free(root_of(placed).named);
    node_free(root_of(placed).sited);
}

bool read_peak_tree(struct reading *reading, const struct pp_peak_record *record,
                    const struct region *region, struct node **tree, struct node **sites)
{
    const struct pp_path_node *node = PP_ITEMS(record, nodes);
    bool sampled = record->flags & PP_PEAK_SAMPLED;
    if (record->nodes.count == 0 || (sampled && node->total == 0))
        return true;
    g_autoptr(GArray) placed = g_array_new(false, false, sizeof(struct placed));
    for (uint32_t left = record->nodes.count; left--; node++) {
        struct stored_node stored = {
            node->function, node->call_site, node->parent,
            sampled ? (struct node){.samples = node->total}
                    : (struct node){.total = node->total, .calls = node->calls}};
        if (!place_node(reading, placed, region, &stored)) {
            free_trees(placed);
            return false;
        }
    }
    *tree = root_of(placed).named;
    *sites = root_of(placed).sited;
    return true;
}

bool read_tree_page(struct reading *reading, const void *section)
{
    const struct pp_tree_record *page = section;
    size_t size = page->section.size;
    if (page->epoch == reading->process->epoch && page->nodes.count &&
        reading_charge(reading, size))
        g_ptr_array_add(reading->pages, g_memdup2(page, size));
    return true;
}

static int order_pages(const void *first, const void *second)
{
    const struct pp_tree_record *a = *(struct pp_tree_record *const *)first;
    const struct pp_tree_record *b = *(struct pp_tree_record *const *)second;
    return a->region != b->region ? ORDER(a->region, b->region) : ORDER(a->first, b->first);
}

static bool place_page(struct reading *reading, GArray *placed, const struct region *region,
                       const struct pp_tree_record *page)
{
    const struct pp_tree_node *node = PP_ITEMS(page, nodes);
    bool sound = page->first == placed->len;
    for (uint32_t left = page->nodes.count; sound && left--; node++) {
        struct call_figures *per_call = g_rc_box_new(struct call_figures);
        per_call->figures = node->per_call;
        memcpy(per_call->histogram, node->histogram, sizeof(per_call->histogram));
        pp_calls_settle(&per_call->figures, per_call->histogram);
        struct stored_node stored = {node->function,
                                     node->call_site,
                                     node->parent,
                                     {.total = per_call->figures.sum,
                                      .calls = node->per_call.count,
                                      .iterations = node->iterations,
                                      .per_call = per_call}};
        sound = place_node(reading, placed, region, &stored);
        g_rc_box_release(per_call);
    }
    return sound;
}

/* Functions of one name, such as a compiler's clones, each count an iteration. A path ran in no
 * more iterations than its parent; its sites give up the rest too, since `merge` stores those. */
static void limit_iterations(const GArray *placed)
{
    for (guint i = 1; i < placed->len; i++) {
        const struct placed *here = &g_array_index(placed, struct placed, i);
        uint64_t most = g_array_index(placed, struct placed, here->parent).named->iterations;
        uint64_t excess = here->named->iterations - MIN(here->named->iterations, most);
        excess = MIN(excess, here->sited->iterations);
        here->named->iterations -= excess;
        here->sited->iterations -= excess;
    }
}

/* Where a page is missing, the nodes before it still make a tree: the rest shows as self cost. */
void read_region_trees(struct reading *reading)
{
    GPtrArray *pages = reading->pages;
    g_ptr_array_sort(pages, order_pages);
    for (guint i = 0; i < pages->len;) {
        const struct pp_tree_record *page = pages->pdata[i];
        uint32_t id = page->region;
        struct region *region = BY_ID(reading->regions, id);
        g_autoptr(GArray) placed = g_array_new(false, false, sizeof(struct placed));
        bool sound = region != NULL;
        for (; i < pages->len && (page = pages->pdata[i])->region == id; i++) {
            sound = sound && place_page(reading, placed, region, page);
            reading->sections.damaged += !sound;
            g_clear_pointer(&pages->pdata[i], g_free);
        }
        struct placed root = root_of(placed);
        if (root.named && root.named->calls) {
            limit_iterations(placed);
            tree_drop_unused(root.named);
            tree_drop_unused(root.sited);
            tree_merge(&region->tree, root.named);
            tree_merge(&region->sites, root.sited);
        } else {
            free_trees(placed);
        }
    }
}
