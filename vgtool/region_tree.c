/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "region_tree.h"

#include "recorder/store.h"

struct pp_tree *pp_tree_of(struct pp_region *region)
{
    if (!region->host_data)
        region->host_data = PP_NEW(struct pp_tree, 1);
    return region->host_data;
}

static void restart(struct pp_tree *tree)
{
    for (uint32_t i = 0; i < tree->page_count; i++) {
        tree->pages[i]->count = 0;
        tree->pages[i]->epoch = pp_session.epoch;
    }
    pp_map_clear(&tree->children);
    tree->node_count = 0;
    tree->epoch = pp_session.epoch;
    tree->generation++;
}

void pp_trees_forget(void)
{
    for (uint32_t i = 0; i < pp_region_count(); i++) {
        struct pp_tree *tree = pp_tree_of(pp_region_at(i));
        tree->page_count = 0;
        restart(tree);
    }
}

static struct pp_tree_node *node_at(const struct pp_tree *tree, uint32_t index)
{
    return &tree->pages[index / PP_TREE_PAGE_NODES]->nodes[index % PP_TREE_PAGE_NODES];
}

static bool append(struct pp_tree *tree, const struct pp_region *region, uint32_t parent,
                   pp_code function)
{
    if (tree->node_count == tree->page_count * PP_TREE_PAGE_NODES) {
        struct pp_tree_record *page =
            pp_store_add(sizeof(*page) + PP_TREE_PAGE_NODES * sizeof(page->nodes[0]));
        if (!page) {
            pp_incident(PP_NO_MEMORY, region);
            return false;
        }
        page->region = region->record->section.id;
        page->first = tree->node_count;
        page->epoch = tree->epoch;
        pp_store_publish(&page->section, PP_SECTION_TREE);
        PP_RESIZE(tree->pages, tree->page_count + 1);
        tree->pages[tree->page_count++] = page;
    }
    *node_at(tree, tree->node_count) =
        (struct pp_tree_node){.function = function, .parent = parent, .index = tree->node_count};
    struct pp_tree_record *page = tree->pages[tree->node_count++ / PP_TREE_PAGE_NODES];
    PP_PUBLISH(page->count, page->count + 1);
    return true;
}

static uint64_t child_key(uint32_t parent, pp_code function)
{
    return pp_hash_step(pp_hash_step(1, parent), function);
}

static uint32_t find_child(const struct pp_tree *tree, uint32_t parent, pp_code function)
{
    return (uint32_t)(uintptr_t)pp_map_get(&tree->children, child_key(parent, function));
}

/* Leaves `total` NULL for a node whose cost an ancestor holds already. */
static void link_node(struct pp_track *track, const struct pp_region *region, struct pp_node *node)
{
    struct pp_tree *tree = track->tree;
    pp_code function = node->function ? node->function->code : 0;
    if (!node->parent) {
        if (tree->node_count || append(tree, region, 0, function))
            node->total = node_at(tree, 0);
        return;
    }
    if (!node->parent->total)
        link_node(track, region, node->parent);
    if (!node->parent->total || node->parent->total->function == PP_CODE_FOLDED)
        return;
    uint32_t parent = node->parent->total->index;
    uint32_t index = find_child(tree, parent, function);
    if (!index && tree->node_count >= PP_MAX_TREE_NODES) {
        track->folded = true;
        function = PP_CODE_FOLDED;
        index = find_child(tree, parent, function);
    }
    if (!index && append(tree, region, parent, function)) {
        index = tree->node_count - 1;
        pp_map_set(&tree->children, child_key(parent, function), (void *)(uintptr_t)index);
    }
    node->total = index ? node_at(tree, index) : NULL;
}

static void unlink_nodes(struct pp_track *track)
{
    track->root.total = NULL;
    for (size_t i = 0; i <= track->table_mask; i++)
        if (track->table[i])
            track->table[i]->total = NULL;
    track->generation = track->tree->generation;
}

PP_INLINE struct pp_tree_node *total_of(struct pp_track *track, const struct pp_region *region,
                                        struct pp_node *node, uint32_t commit)
{
    if (PP_UNLIKELY(!node->total))
        link_node(track, region, node);
    if (PP_LIKELY(node->total))
        node->total->iterations += node->counted_in != commit;
    node->counted_in = commit;
    return node->total;
}

static void commit_tallies(struct pp_track *track, const struct pp_region *region, uint32_t commit)
{
    struct pp_node *node = &track->root;
    do {
        struct pp_tree_node *total = total_of(track, region, node, commit);
        struct pp_tally *tally = node->tally;
        if (!total)
            continue;
        pp_calls_settle(&tally->per_call, tally->histogram);
        pp_calls_settle(&total->per_call, total->histogram);
        pp_figures_merge(&total->per_call, &tally->per_call);
        unsigned last = pp_call_bucket(tally->per_call.max);
        for (unsigned i = pp_call_bucket(pp_figures_min(&tally->per_call)); i <= last; i++)
            total->histogram[i] += tally->histogram[i];
    } while ((node = node->tally->next) != &track->root);
}

void pp_tree_commit(struct pp_track *track, const struct pp_region *region)
{
    static uint32_t commits;
    uint32_t commit = ++commits;
    if (track->tree->epoch != pp_session.epoch)
        restart(track->tree);
    if (track->generation != track->tree->generation)
        unlink_nodes(track);
    if (track->last_tallied)
        commit_tallies(track, region, commit);
    /* Backwards, so that a reader never finds a child with more than its parent has. */
    for (const struct pp_finished_call *call = track->next_call; call-- > track->calls;) {
        struct pp_tree_node *total = total_of(track, region, call->node, commit);
        if (PP_LIKELY(total))
            pp_calls_add(&total->per_call, total->histogram, call->cost);
    }
    if (track->folded)
        pp_incident(PP_TREE_FOLDED, region);
}
