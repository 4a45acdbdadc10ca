/* SPDX-License-Identifier: MIT */
#include "capture.h"

#include "recorder/capture/stacks.h"
#include "recorder/capture/store.h"
#include "signature.h"

static struct pp_map stack_ids;

struct pp_tree *pp_tree_of(struct pp_region *region)
{
    if (!region->host_data)
        region->host_data = PP_NEW(struct pp_tree, 1);
    return region->host_data;
}

static void restart(struct pp_tree *tree)
{
    for (uint32_t i = 0; i < tree->page_count; i++) {
        tree->pages[i]->nodes.count = 0;
        tree->pages[i]->epoch = pp_session.epoch;
    }
    tree->epoch = pp_session.epoch;
    tree->typical = (struct pp_typical){0};
    if (tree->runs)
        pp_region_runs_restart(tree->runs);
    pp_tree_clear(tree);
}

void pp_trees_forget(void)
{
    for (uint32_t i = 0; i < pp_region_count(); i++) {
        struct pp_tree *tree = pp_tree_of(pp_region_at(i));
        tree->page_count = 0;
        if (tree->runs)
            tree->runs->page_count = 0;
        restart(tree);
    }
}

static bool add_page(struct pp_tree *tree)
{
    size_t size = sizeof(struct pp_tree_record);
    struct pp_tree_record layout = {
        .epoch = tree->epoch,
        .region = tree->region->record->section.id,
        .first = tree->node_count,
        .nodes = pp_array_append(&size, sizeof(struct pp_tree_node), PP_TREE_PAGE_NODES)};
    layout.nodes.count = 0;
    struct pp_tree_record *page = PP_STORE_ADD(layout, size);
    if (!page) {
        pp_incident(PP_NO_MEMORY, tree->region);
        return false;
    }
    pp_store_publish(&page->section, PP_SECTION_TREE);
    PP_RESIZE(tree->pages, tree->page_count + 1);
    tree->pages[tree->page_count++] = page;
    return true;
}

static struct pp_tree_node *make_node(struct pp_tree *tree, uint32_t parent, pp_code function,
                                      pp_code call_site)
{
    uint32_t index = tree->node_count;
    if (index == tree->page_count * PP_TREE_PAGE_NODES && !add_page(tree))
        return NULL;
    struct pp_tree_record *page = tree->pages[index / PP_TREE_PAGE_NODES];
    struct pp_tree_node *node =
        (struct pp_tree_node *)PP_ITEMS(page, nodes) + index % PP_TREE_PAGE_NODES;
    *node = (struct pp_tree_node){
        .function = function, .call_site = call_site, .parent = parent, .index = index};
    PP_PUBLISH(page->nodes.count, page->nodes.count + 1);
    return node;
}

static void leave_all_out(struct pp_tree *tree)
{
    for (uint32_t i = 0; i < tree->page_count; i++) {
        struct pp_tree_node *node = PP_ITEMS(tree->pages[i], nodes);
        for (uint32_t left = tree->pages[i]->nodes.count; left--; node++) {
            pp_calls_settle(&node->per_call, node->histogram);
            node->left_out_calls = node->per_call.count;
            node->left_out_total = node->per_call.sum;
        }
    }
    pp_region_runs_leave_all_out(tree->runs);
}

static void judge(struct pp_iteration *iteration, struct pp_detail *detail)
{
    struct pp_track *track = iteration->attachment;
    struct pp_tree *tree = track->tree;
    if (!tree->runs)
        tree->runs = PP_NEW(struct pp_region_runs, 1);
    if (tree->epoch != pp_session.epoch)
        restart(tree);
    enum pp_verdict verdict = pp_typical_judge(&tree->typical, detail->values[0]);
    if (verdict == PP_FIRST_OF_ERA)
        leave_all_out(tree);
    track->left_out = verdict == PP_OUTLIER;
    detail->era = track->left_out ? PP_LEFT_OUT : tree->typical.era;
    if (verdict != PP_ORDINARY)
        detail->signature = track->left_out ? pp_signature(track, tree->runs, tree->typical.count)
                                            : PP_LOOKED_ORDINARY;
}

static void commit(struct pp_iteration *iteration)
{
    struct pp_track *track = iteration->attachment;
    struct pp_tree *tree = track->tree;
    tree->region = iteration->row->region;
    pp_tree_add(track, make_node);
    pp_region_runs_add(tree->runs, tree->region, &track->ran, track->left_out);
    if (tree->page_count)
        tree->pages[0]->era = tree->typical.era;
    if (pp_iteration_holder(iteration)->row)
        pp_tree_count_nested(track);
    if (track->folded)
        pp_incident(PP_TREE_FOLDED, tree->region);
}

/* Valid until the next call. */
static const struct pp_path_node *flatten(struct pp_track *track, uint32_t *count)
{
    static struct pp_path_node *nodes;
    static size_t capacity;
    if (capacity <= track->node_count) {
        capacity = 2 * (size_t)track->node_count + 1;
        PP_RESIZE(nodes, capacity);
    }
    pp_track_tally(track);
    *count = track->tally_count;
    for (uint32_t i = 0; i < track->tally_count; i++) {
        struct pp_tally *tally = &track->tallies[i];
        const struct pp_node *node = tally->node;
        pp_calls_settle(&tally->per_call, tally->histogram);
        nodes[i] = (struct pp_path_node){
            .function = pp_node_function(node),
            .call_site = pp_node_call_site(track, node),
            .calls = tally->per_call.count,
            .total = tally->per_call.sum,
            .parent = node->parent ? node->parent->tally - 1 : 0,
        };
    }
    return nodes;
}

uint32_t pp_shadow_stack_id(const struct pp_guest_thread *thread, uint32_t depth, pp_code innermost)
{
    pp_address resumes[PP_MAX_FRAMES];
    size_t first = innermost != 0;
    size_t count = first;
    uint64_t hash = pp_hash_step(1, innermost);
    const struct pp_shadow_frame *frame = &thread->frames[depth];
    for (; !(frame->flags & PP_FRAME_FIBER) && count < PP_MAX_FRAMES; frame--)
        if (frame->resume)
            hash = pp_hash_step(hash, resumes[count++] = frame->resume);
    uint32_t id = (uint32_t)pp_map_get_number(&stack_ids, hash);
    if (id)
        return id;
    if (!(frame->flags & PP_FRAME_FIBER) && frame->resume)
        pp_incident(PP_STACK_CUT, NULL);
    pp_code codes[PP_MAX_FRAMES] = {innermost};
    for (size_t i = first; i < count; i++)
        codes[i] = pp_driver.code_at(resumes[i] - 1);
    id = pp_stack_id(codes, count);
    pp_map_set_number(&stack_ids, hash, id);
    return id;
}

void pp_shadow_stack_ids_forget(void)
{
    pp_map_clear(&stack_ids);
}

static void describe(struct pp_recorder *recorder, struct pp_detail *detail)
{
    struct pp_track *track = recorder->top->attachment;
    detail->stack = track->end_frame ? pp_shadow_stack_id(track->thread, track->end_frame, 0)
                                     : recorder->top->caller;
    detail->nodes = flatten(track, &detail->node_count);
    pp_ran_sum_up(&track->ran);
    pp_stretches_store(&track->ran, detail->region);
    detail->stretches = track->ran.items;
    detail->stretch_count = track->ran.count;
}

static void release(struct pp_recorder *recorder, void *track)
{
    (void)recorder;
    pp_track_close(track);
}

const struct pp_recorder_hooks pp_track_hooks = {describe, commit, release, judge};
