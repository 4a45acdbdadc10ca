/* SPDX-License-Identifier: MIT */
/* From stored nodes to what a tree is made of. */
#include <string.h>

#include "format/call_figures.h"
#include "reading.h"
#include "tools/report/model/line_costs.h"
#include "tools/report/model/tree.h"
#include "tools/report/util/hashing.h"

/* Where a stored node went. */
struct placed {
    const char *function;
    uint32_t recorded; /* its index there */
    unsigned depth;
    bool is_ours;     /* it lies in a sampled call to peakprof, whose time goes to the caller */
    pp_code api_call; /* then, where that was made */
};

struct building {
    struct reading *reading;
    const struct region *region;
    GArray *placed;    /* struct placed, for each stored node */
    GArray *recorded;  /* struct recorded_node, for each but the cold parts */
    GHashTable *lines; /* of a sampled tree; NULL until it has one */
};

static void clear_recorded(void *item)
{
    const struct recorded_node *node = item;
    if (node->per_call)
        g_rc_box_release((void *)node->per_call);
}

static struct building building_new(struct reading *reading, const struct region *region,
                                    guint count)
{
    GArray *recorded = g_array_sized_new(false, false, sizeof(struct recorded_node), count);
    g_array_set_clear_func(recorded, clear_recorded);
    return (struct building){reading, region, g_array_new(false, false, sizeof(struct placed)),
                             recorded, NULL};
}

static void building_clear(struct building *building)
{
    g_array_unref(building->placed);
    g_array_unref(building->recorded);
    g_clear_pointer(&building->lines, g_hash_table_unref);
}

/* Adds the next stored node. `figures` has no site yet, and its parent is a stored node. */
static bool place_node(struct building *building, pp_code code, pp_code call_site,
                       struct recorded_node figures)
{
    struct resolver *resolver = building->reading->resolver;
    GArray *placed = building->placed;
    const struct location *function = placed->len || code
                                          ? resolver_location(resolver, code)
                                          : intern_location(NULL, 0, building->region->name);
    const char *name = function->function;
    if (!reading_charge(building->reading,
                        sizeof(struct node) + sizeof(figures) + ITEM_OVERHEAD + strlen(name) +
                            (figures.per_call ? sizeof(struct pp_tree_node) : 0)))
        return false;
    struct placed here = {.function = name, .recorded = building->recorded->len};
    if (placed->len) {
        if (figures.parent >= placed->len)
            return false;
        struct placed parent = g_array_index(placed, struct placed, figures.parent);
        if (!parent.is_ours && figures.samples && g_str_has_prefix(name, "peakprof_")) {
            parent.is_ours = true;
            parent.api_call = call_site;
        }
        /* A cold part's cost is in its function's total already. */
        if (parent.is_ours || (name == parent.function && resolver_function(resolver, code).cold)) {
            g_array_append_val(placed, parent);
            return true;
        }
        if (parent.depth >= MAX_TREE_DEPTH)
            return false;
        here.depth = parent.depth + 1;
        figures.parent = parent.recorded;
    }
    figures.site = intern_site(function, call_site ? resolver_location(resolver, call_site) : NULL);
    if (figures.per_call)
        g_rc_box_acquire((struct call_figures *)figures.per_call);
    g_array_append_val(building->recorded, figures);
    g_array_append_val(placed, here);
    return true;
}

static bool place_samples(struct building *building, const struct pp_path_node *all, size_t index)
{
    const struct pp_path_node *node = &all[index];
    if (node->parent >= building->placed->len ||
        !reading_charge(building->reading, 3 * (uint64_t)ITEM_OVERHEAD))
        return false;
    struct placed parent = g_array_index(building->placed, struct placed, node->parent);
    struct resolver *resolver = building->reading->resolver;
    const struct location *place =
        parent.is_ours
            ? resolver_location(resolver, parent.api_call)
            : resolver_instruction(resolver, node->call_site, all[node->parent].function);
    if (!building->lines)
        building->lines = line_costs_new();
    line_costs_at(building->lines, location_frames(place), place)->cost += node->total;
    g_array_append_val(building->placed, parent);
    return true;
}

bool read_peak_tree(struct reading *reading, const struct pp_peak_record *record,
                    const struct region *region, GArray **recorded, GHashTable **lines)
{
    const struct pp_path_node *node = PP_ITEMS(record, nodes);
    bool sampled = record->flags & PP_PEAK_SAMPLED;
    if (record->nodes.count == 0 || (sampled && node->total == 0))
        return true;
    struct building building = building_new(reading, region, record->nodes.count);
    bool sound = true;
    for (uint32_t left = record->nodes.count; sound && left--; node++)
        sound =
            node->function == PP_CODE_SAMPLED_AT
                ? place_samples(&building, PP_ITEMS(record, nodes), record->nodes.count - 1 - left)
                : place_node(&building, node->function, node->call_site,
                             (struct recorded_node){.parent = node->parent,
                                                    .total = sampled ? 0 : node->total,
                                                    .calls = sampled ? 0 : node->calls,
                                                    .samples = sampled ? node->total : 0});
    if (sound) {
        *recorded = g_array_ref(building.recorded);
        *lines = g_steal_pointer(&building.lines);
    }
    building_clear(&building);
    return sound;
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

static struct call_figures *read_call_figures(struct pp_tree_node node)
{
    pp_calls_settle(&node.per_call, node.histogram);
    uint32_t buckets = PP_CALL_BUCKETS;
    while (buckets && !node.histogram[buckets - 1])
        buckets--;
    struct call_figures *calls = call_figures_new(buckets);
    calls->figures = node.per_call;
    calls->nested_total = node.nested_total;
    memcpy(calls->histogram, node.histogram, buckets * sizeof(*node.histogram));
    return calls;
}

static bool place_page(struct building *building, const struct pp_tree_record *page)
{
    const struct pp_tree_node *node = PP_ITEMS(page, nodes);
    bool sound = page->first == building->placed->len;
    for (uint32_t left = page->nodes.count; sound && left--; node++) {
        struct call_figures *per_call = read_call_figures(*node);
        sound = place_node(building, node->function, node->call_site,
                           (struct recorded_node){.parent = node->parent,
                                                  .total = per_call->figures.sum,
                                                  .calls = node->per_call.count,
                                                  .iterations = node->iterations,
                                                  .left_out_calls = node->left_out_calls,
                                                  .left_out_total = node->left_out_total,
                                                  .per_call = per_call});
        g_rc_box_release(per_call);
    }
    return sound;
}

/* The sites that are one node of the tree by name. */
struct named_path {
    const struct named_path *parent;
    const char *function;
    uint64_t iterations;
};

static guint hash_path(const void *key)
{
    const struct named_path *path = key;
    return hash_word(&(uint64_t){(uintptr_t)path->parent * 31 + (uintptr_t)path->function});
}

static gboolean is_same_path(const void *first, const void *second)
{
    const struct named_path *a = first;
    const struct named_path *b = second;
    return a->parent == b->parent && a->function == b->function;
}

/* Functions of one name, such as a compiler's clones, each count an iteration. A path ran in no
 * more iterations than its parent, so its sites give up the rest. */
static void limit_iterations(GArray *recorded)
{
    struct recorded_node *sites = (struct recorded_node *)recorded->data;
    struct named_path *room = g_new(struct named_path, recorded->len);
    struct named_path **paths = g_new(struct named_path *, recorded->len);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_path, is_same_path);
    for (guint i = 0; i < recorded->len; i++) {
        room[i] = (struct named_path){i ? paths[sites[i].parent] : NULL,
                                      sites[i].site->function->function, 0};
        if (!(paths[i] = g_hash_table_lookup(known, &room[i])))
            g_hash_table_add(known, paths[i] = &room[i]);
        paths[i]->iterations += sites[i].iterations;
    }
    for (guint i = 1; i < recorded->len; i++) {
        uint64_t excess =
            MIN(less(paths[i]->iterations, paths[i]->parent->iterations), sites[i].iterations);
        paths[i]->iterations -= excess;
        sites[i].iterations -= excess;
    }
    g_free(paths);
    g_free(room);
}

static void add_to_region(GArray *recorded, struct region *region)
{
    if (!recorded->len || !g_array_index(recorded, struct recorded_node, 0).calls)
        return;
    limit_iterations(recorded);
    struct node *sites = tree_by_site(recorded);
    tree_drop_unused(sites);
    tree_merge(&region->sites, sites);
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
        struct building building = building_new(reading, region, 0);
        bool sound = region != NULL;
        g_hash_table_insert(reading->eras, region, GUINT_TO_POINTER(page->era));
        for (; i < pages->len && (page = pages->pdata[i])->region == id; i++) {
            sound = sound && place_page(&building, page);
            reading->sections.damaged += !sound;
            g_clear_pointer(&pages->pdata[i], g_free);
        }
        if (region)
            add_to_region(building.recorded, region);
        building_clear(&building);
    }
}
