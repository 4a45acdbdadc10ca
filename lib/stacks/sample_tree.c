/* SPDX-License-Identifier: MIT */
#include "sample_tree.h"

#include "loaded_files.h"

static struct pp_linked_tree parts_of(struct pp_sample_tree *tree)
{
    return (struct pp_linked_tree){tree->nodes, tree->links, &tree->count, PP_SAMPLE_NODES};
}

void pp_sample_tree_clear(struct pp_sample_tree *tree)
{
    pp_linked_tree_clear(parts_of(tree), 0);
}

void pp_sample_tree_add(struct pp_sample_tree *tree, const struct pp_frame *frames, size_t count,
                        const struct pp_region *region)
{
    uint32_t node = 0;
    uintptr_t caller_sp = UINTPTR_MAX;
    tree->nodes[0].total++;
    while (count--) {
        const struct pp_frame *frame = &frames[count];
        /* Named now, since a plug-in may be gone by the end of the iteration. */
        uintptr_t address = frame->function ? frame->function : frame->pc;
        uint32_t child = pp_linked_tree_child(
            parts_of(tree), node, pp_module_code(pp_module_at_without_waiting(address), address), 0,
            region);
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
