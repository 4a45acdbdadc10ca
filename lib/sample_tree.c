/* SPDX-License-Identifier: MIT */
/* Sampling cannot count calls, so a node's `calls` links to its first child, and `reserved` to its
 * next sibling. */
#include "sample_tree.h"

#include "format/pack.h"
#include "modules.h"
#include "recorder/session.h"

/* Kept back for the nodes that mark where paths were folded. */
enum { FOLD_RESERVE = 64 };

/* Returns `parent` itself if there is no room at all. */
static uint32_t child_of(struct pp_path_node *nodes, uint32_t *count, uint32_t capacity,
                         uint32_t parent, pp_code function)
{
    uint32_t folded = parent;
    for (uint32_t i = (uint32_t)nodes[parent].calls; i; i = nodes[i].reserved) {
        if (nodes[i].function == function)
            return i;
        if (nodes[i].function == PP_CODE_FOLDED)
            folded = i;
    }
    if (*count + FOLD_RESERVE >= capacity) {
        pp_incident(PP_TREE_FOLDED, NULL);
        if (folded != parent || *count == capacity || nodes[parent].function == PP_CODE_FOLDED)
            return folded;
        function = PP_CODE_FOLDED;
    }
    nodes[*count] = (struct pp_path_node){
        .function = function, .parent = parent, .reserved = (uint32_t)nodes[parent].calls};
    nodes[parent].calls = *count;
    return (*count)++;
}

void pp_sample_tree_clear(struct pp_sample_tree *tree)
{
    tree->nodes[0] = (struct pp_path_node){0};
    tree->count = 1;
}

void pp_sample_tree_add(struct pp_sample_tree *tree, const struct pp_frame *frames, size_t count)
{
    uint32_t node = 0;
    uintptr_t caller_sp = UINTPTR_MAX;
    tree->nodes[0].total++;
    while (count--) {
        const struct pp_frame *frame = &frames[count];
        /* Named now, since a plug-in may be gone by the end of the iteration. */
        uintptr_t address = frame->function ? frame->function : frame->pc;
        uint32_t child = child_of(tree->nodes, &tree->count, PP_SAMPLE_NODES, node,
                                  pp_module_code(pp_module_at_without_waiting(address), address));
        if (child == node)
            break;
        node = child;
        tree->nodes[node].total++;
        tree->caller_sp[node] = caller_sp;
        caller_sp = frame->sp;
    }
}

void pp_sample_tree_finish(struct pp_sample_tree *tree, uintptr_t sp)
{
    /* The frames outside the region are common to every sample, so they head the array. */
    uint32_t root = 0;
    while (root + 1 < tree->count && tree->nodes[root + 1].total == tree->nodes[0].total &&
           tree->caller_sp[root + 1] > sp)
        root++;
    tree->count -= root;
    for (uint32_t i = 0; i < tree->count; i++) {
        struct pp_path_node node = tree->nodes[root + i];
        tree->nodes[i] = (struct pp_path_node){
            .function = node.function,
            .total = node.total,
            .parent = i ? node.parent - root : 0,
        };
    }
}

void pp_sample_tree_accumulate(const struct pp_sample_tree *tree, struct pp_peak_record *all)
{
    uint32_t capacity = (uint32_t)((all->section.size - sizeof(*all)) / sizeof(all->nodes[0]));
    uint16_t targets[PP_SAMPLE_NODES] = {0};
    pp_section_begin_rewrite(&all->section);
    if (all->node_count == 0) {
        all->nodes[all->node_count++] = (struct pp_path_node){.function = tree->nodes[0].function};
        all->kind = PP_PEAK_ALL_SAMPLES;
        all->flags = PP_PEAK_SAMPLED;
    }
    all->nodes[0].total += tree->nodes[0].total;
    for (uint32_t i = 1; i < tree->count; i++) {
        const struct pp_path_node *node = &tree->nodes[i];
        uint32_t parent = targets[node->parent];
        uint32_t target = child_of(all->nodes, &all->node_count, capacity, parent, node->function);
        if (target != parent)
            all->nodes[target].total += node->total;
        targets[i] = (uint16_t)target;
    }
    pp_section_end_rewrite(&all->section);
}
