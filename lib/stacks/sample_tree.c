/* SPDX-License-Identifier: MIT */
#include "sample_tree.h"

#include "loaded_files.h"
#include "recorder/capture/incidents.h"

static struct pp_linked_tree parts_of(struct pp_sample_tree *tree)
{
    return (struct pp_linked_tree){tree->nodes, tree->links, &tree->count, PP_SAMPLE_NODES};
}

void pp_sample_tree_clear(struct pp_sample_tree *tree)
{
    pp_linked_tree_clear(parts_of(tree), 0);
}

static pp_code code_at(uintptr_t address)
{
    /* Named now, since a plug-in may be gone by the end of the iteration. */
    return pp_module_code(pp_module_at_without_waiting(address), address);
}

void pp_sample_tree_add(struct pp_sample_tree *tree, const struct pp_frame *frames, size_t count,
                        bool whole, struct pp_sample_leaf leaf, const struct pp_region *region)
{
    uint32_t node = 0;
    tree->nodes[0].total += leaf.samples;
    if (!whole &&
        (node = pp_linked_tree_child(parts_of(tree), 0, PP_CODE_UNKNOWN_CALLERS, 0, region)))
        tree->nodes[node].total += leaf.samples;
    uintptr_t caller_sp = count ? frames[count - 1].sp + 1 : 0;
    pp_code place = 0;
    while (count--) {
        const struct pp_frame *frame = &frames[count];
        uint32_t child = pp_linked_tree_child(
            parts_of(tree), node, code_at(frame->function ? frame->function : frame->pc), place,
            region);
        if (child == node)
            return;
        node = child;
        tree->nodes[node].total += leaf.samples;
        tree->caller_sp[node] = caller_sp;
        caller_sp = frame->sp;
        place = code_at(pp_frame_place(frame));
    }
    uint32_t last =
        place ? pp_linked_tree_child(parts_of(tree), node, leaf.code, place, region) : node;
    if (last != node) {
        tree->nodes[last].total += leaf.samples;
        tree->caller_sp[last] = 0;
    }
}

static bool is_unknown(const struct pp_sample_tree *tree, uint32_t node)
{
    return tree->nodes[node].function == PP_CODE_UNKNOWN_CALLERS;
}

/* The child that all of the node's samples passed through, but for short ones; or 0. */
static uint32_t only_child(const struct pp_sample_tree *tree, uint32_t node)
{
    uint64_t total = tree->nodes[node].total;
    uint32_t found = 0;
    for (uint32_t i = tree->links[node].first_child; i; i = tree->links[i].next_sibling) {
        if (is_unknown(tree, i) && tree->nodes[i].total < tree->nodes[node].total)
            total -= tree->nodes[i].total;
        else
            found = i;
    }
    return found && tree->nodes[found].total == total ? found : 0;
}

/* The frames outside the region are common to every sample. */
static uint32_t find_root(const struct pp_sample_tree *tree, uintptr_t sp)
{
    uint32_t root = 0;
    for (uint32_t node = 0; (node = only_child(tree, node));) {
        if (is_unknown(tree, node))
            continue;
        if (tree->caller_sp[node] <= sp)
            break;
        root = node;
    }
    return root;
}

void pp_sample_tree_finish(struct pp_sample_tree *tree, uintptr_t sp)
{
    uint32_t root = find_root(tree, sp);
    /* The links have served, so each node's now holds its new index. The root and all above it
     * get 0, and the short samples thus come to hang from the root. */
    for (uint32_t i = 0; i < tree->count; i++)
        tree->links[i].first_child = 1;
    for (uint32_t i = root; i; i = tree->nodes[i].parent)
        tree->links[i].first_child = 0;
    tree->links[0].first_child = 0;
    tree->nodes[0].function = tree->nodes[root].function;
    uint32_t count = 1;
    for (uint32_t i = 1; i < tree->count; i++) {
        if (!tree->links[i].first_child)
            continue;
        tree->nodes[count] = tree->nodes[i];
        tree->nodes[count].parent = tree->links[tree->nodes[i].parent].first_child;
        tree->links[i].first_child = (uint16_t)count++;
    }
    tree->count = count;
}

void pp_sample_tree_add_to_root(struct pp_sample_tree *tree, struct pp_sample_leaf leaf,
                                uintptr_t place, const struct pp_region *region)
{
    struct pp_frame_entry function;
    struct pp_object object;
    if (tree->count == 1 && pp_object_at(place, &object) &&
        pp_eh_frame_find(&object, place, &function))
        tree->nodes[0].function = code_at(function.start);
    tree->nodes[0].total += leaf.samples;
    if (leaf.code && tree->count == PP_SAMPLE_NODES)
        pp_incident(PP_TREE_FOLDED, region);
    else if (leaf.code)
        tree->nodes[tree->count++] =
            (struct pp_path_node){.function = leaf.code, .total = leaf.samples};
}

void pp_sample_tree_graft(struct pp_sample_tree *tree, uint16_t *targets, uint32_t index,
                          const struct pp_path_node *node, const struct pp_region *region)
{
    uint32_t parent = index ? targets[node->parent] : 0;
    uint32_t target = parent;
    if (index == 0)
        tree->nodes[0].total += node->total;
    if (index || (node->function && node->function != tree->nodes[0].function))
        target =
            pp_linked_tree_child(parts_of(tree), parent, node->function, node->call_site, region);
    if (target != parent)
        tree->nodes[target].total += node->total;
    targets[index] = (uint16_t)target;
}
