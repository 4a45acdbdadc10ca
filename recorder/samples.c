/* SPDX-License-Identifier: MIT */
#include "samples.h"

#include "base/memory.h"
#include "format/pack.h"
#include "ranked.h"

/* Kept back for the nodes that mark where paths were folded. */
enum { FOLD_RESERVE = 64 };

void pp_linked_tree_clear(struct pp_linked_tree tree, pp_code root)
{
    tree.nodes[0] = (struct pp_path_node){.function = root};
    tree.links[0] = (struct pp_node_links){0};
    *tree.count = 1;
}

uint32_t pp_linked_tree_child(struct pp_linked_tree tree, uint32_t parent, pp_code function,
                              pp_code call_site, const struct pp_region *region)
{
    uint32_t folded = parent;
    for (uint32_t i = tree.links[parent].first_child; i; i = tree.links[i].next_sibling) {
        if (tree.nodes[i].function == function && tree.nodes[i].call_site == call_site)
            return i;
        if (tree.nodes[i].function == PP_CODE_FOLDED)
            folded = i;
    }
    uint32_t fresh = *tree.count;
    if (call_site && fresh >= tree.capacity / 2)
        return function == PP_CODE_SAMPLED_AT
                   ? parent
                   : pp_linked_tree_child(tree, parent, function, 0, region);
    if (fresh + FOLD_RESERVE >= tree.capacity) {
        pp_incident(PP_TREE_FOLDED, region);
        if (folded != parent || fresh == tree.capacity ||
            tree.nodes[parent].function == PP_CODE_FOLDED)
            return folded;
        function = PP_CODE_FOLDED;
        call_site = 0;
    }
    tree.nodes[fresh] =
        (struct pp_path_node){.function = function, .call_site = call_site, .parent = parent};
    tree.links[fresh] = (struct pp_node_links){.next_sibling = tree.links[parent].first_child};
    tree.links[parent].first_child = (uint16_t)fresh;
    return (*tree.count)++;
}

struct pp_samples *pp_samples_create(uint32_t row)
{
    struct pp_samples *all = pp_allocate(sizeof(*all));
    if (!all)
        return NULL;
    /* Touched now, so that no iteration pays for a page. */
    __builtin_memset(all, 0, sizeof(*all));
    if (!(all->record = pp_slot_create(PP_ROW_SAMPLE_NODES)))
        return NULL;
    all->record->row = row;
    all->record->flags = PP_PEAK_SAMPLED;
    return all;
}

void pp_samples_add(struct pp_samples *all, const struct pp_path_node *nodes, uint32_t count,
                    const struct pp_region *region)
{
    struct pp_peak_record *record = all->record;
    struct pp_linked_tree tree = {PP_ITEMS(record, nodes), all->links, &record->nodes.count,
                                  PP_ROW_SAMPLE_NODES};
    uint16_t targets[PP_SAMPLE_NODES] = {0};
    pp_section_begin_rewrite(&record->section);
    if (record->nodes.count == 0)
        pp_linked_tree_clear(tree, nodes[0].function);
    record->kind = PP_PEAK_ALL_SAMPLES;
    tree.nodes[0].total += nodes[0].total;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t parent = targets[nodes[i].parent];
        uint32_t target =
            pp_linked_tree_child(tree, parent, nodes[i].function, nodes[i].call_site, region);
        if (target != parent)
            tree.nodes[target].total += nodes[i].total;
        targets[i] = (uint16_t)target;
    }
    pp_section_end_rewrite(&record->section);
}
