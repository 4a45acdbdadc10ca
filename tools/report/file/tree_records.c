/* SPDX-License-Identifier: MIT */
/* From arrays of nodes, keyed by address, to trees keyed by name. */
#include <string.h>

#include "format/call_figures.h"
#include "reading.h"
#include "tools/report/model/tree.h"

struct placed {
    struct node *node;
    unsigned depth;
};

/* Adds the next node of an array, whose earlier ones are in `placed`. */
static bool place_node(struct reading *reading, GArray *placed, const struct region *region,
                       pp_code code, uint32_t parent, const struct node *figures)
{
    struct function_name function = placed->len || code
                                        ? resolver_function(reading->resolver, code)
                                        : (struct function_name){.name = region->name};
    if (!reading_charge(reading, sizeof(struct node) + ITEM_OVERHEAD + strlen(function.name) +
                                     (figures->per_call ? sizeof(struct call_figures) : 0)))
        return false;
    struct placed here = {0};
    if (placed->len == 0) {
        here.node = node_new(function.name);
        node_add(here.node, figures);
    } else {
        if (parent >= placed->len)
            return false;
        here = g_array_index(placed, struct placed, parent);
        /* A cold part's cost is in its function's total already. */
        if (!function.cold || function.name != here.node->function) {
            if (++here.depth > MAX_TREE_DEPTH)
                return false;
            here.node = node_child(here.node, function.name);
            node_add(here.node, figures);
        }
    }
    g_array_append_val(placed, here);
    return true;
}

static struct node *root_of(const GArray *placed)
{
    return placed->len ? g_array_index(placed, struct placed, 0).node : NULL;
}

bool read_peak_tree(struct reading *reading, const struct pp_peak_record *record,
                    const struct region *region, struct node **tree)
{
    bool sampled = record->flags & PP_PEAK_SAMPLED;
    if (record->node_count == 0 || (sampled && record->nodes[0].total == 0))
        return true;
    g_autoptr(GArray) placed = g_array_new(false, false, sizeof(struct placed));
    for (uint32_t i = 0; i < record->node_count; i++) {
        const struct pp_path_node *node = &record->nodes[i];
        struct node figures = sampled ? (struct node){.samples = node->total}
                                      : (struct node){.total = node->total, .calls = node->calls};
        if (!place_node(reading, placed, region, node->function, node->parent, &figures)) {
            node_free(root_of(placed));
            return false;
        }
    }
    *tree = root_of(placed);
    return true;
}

bool read_tree_page(struct reading *reading, const void *section)
{
    const struct pp_tree_record *page = section;
    if (page->count > (page->section.size - sizeof(*page)) / sizeof(page->nodes[0]))
        return false;
    size_t size = sizeof(*page) + page->count * sizeof(page->nodes[0]);
    if (page->epoch == reading->process->epoch && page->count && reading_charge(reading, size))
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
    if (page->first != placed->len)
        return false;
    for (uint32_t i = 0; i < page->count; i++) {
        const struct pp_tree_node *node = &page->nodes[i];
        struct call_figures per_call = {.figures = node->per_call};
        memcpy(per_call.histogram, node->histogram, sizeof(per_call.histogram));
        pp_calls_settle(&per_call.figures, per_call.histogram);
        struct node figures = {.total = per_call.figures.sum,
                               .calls = node->per_call.count,
                               .iterations = node->iterations,
                               .per_call = &per_call};
        if (!place_node(reading, placed, region, node->function, node->parent, &figures))
            return false;
    }
    return true;
}

/* Paths that only warm-up or cancelled iterations took have no calls. */
static void drop_unused(struct node *node)
{
    for (guint i = node->children->len; i--;) {
        struct node *child = node->children->pdata[i];
        drop_unused(child);
        if (child->calls || child->total || child->children->len)
            continue;
        if (node->by_name)
            g_hash_table_remove(node->by_name, child->function);
        g_ptr_array_remove_index_fast(node->children, i);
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
        struct node *root = root_of(placed);
        if (root && root->calls) {
            drop_unused(root);
            tree_merge(&region->tree, root);
        } else {
            node_free(root);
        }
    }
}
