/* SPDX-License-Identifier: MIT */
#include "capture.h"

#include "recorder/places.h"
#include "recorder/session.h"
#include "recorder/store.h"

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
        tree->pages[i]->count = 0;
        tree->pages[i]->epoch = pp_session.epoch;
    }
    tree->epoch = pp_session.epoch;
    pp_tree_clear(tree);
}

void pp_trees_forget(void)
{
    for (uint32_t i = 0; i < pp_region_count(); i++) {
        struct pp_tree *tree = pp_tree_of(pp_region_at(i));
        tree->page_count = 0;
        restart(tree);
    }
}

static bool add_page(struct pp_tree *tree)
{
    struct pp_tree_record *page =
        pp_store_add(sizeof(*page) + PP_TREE_PAGE_NODES * sizeof(page->nodes[0]));
    if (!page) {
        pp_incident(PP_NO_MEMORY, tree->region);
        return false;
    }
    page->region = tree->region->record->section.id;
    page->first = tree->node_count;
    page->epoch = tree->epoch;
    pp_store_publish(&page->section, PP_SECTION_TREE);
    PP_RESIZE(tree->pages, tree->page_count + 1);
    tree->pages[tree->page_count++] = page;
    return true;
}

static struct pp_tree_node *make_node(struct pp_tree *tree, uint32_t parent, pp_code function,
                                      pp_code call_site)
{
    (void)call_site; /* the format has no field for it */
    uint32_t index = tree->node_count;
    if (index == tree->page_count * PP_TREE_PAGE_NODES && !add_page(tree))
        return NULL;
    struct pp_tree_record *page = tree->pages[index / PP_TREE_PAGE_NODES];
    struct pp_tree_node *node = &page->nodes[index % PP_TREE_PAGE_NODES];
    *node = (struct pp_tree_node){.function = function, .parent = parent, .index = index};
    PP_PUBLISH(page->count, page->count + 1);
    return node;
}

void pp_track_commit(struct pp_track *track, const struct pp_region *region)
{
    track->tree->region = region;
    if (track->tree->epoch != pp_session.epoch)
        restart(track->tree);
    pp_tree_add(track, make_node);
    if (track->folded)
        pp_incident(PP_TREE_FOLDED, region);
}

const struct pp_path_node *pp_track_flatten(struct pp_track *track, uint32_t *count)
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
        pp_code call_site = pp_node_call_site(track, node);
        (void)call_site; /* the format has no field for it */
        pp_calls_settle(&tally->per_call, tally->histogram);
        nodes[i] = (struct pp_path_node){
            .function = pp_node_function(node),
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
