/* SPDX-License-Identifier: MIT */
#include "named_paths.h"

#include "line_shares.h"

struct naming {
    struct line_shares *shares;
    GHashTable *entries;
};

GHashTable *entries_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

static void add_entry(const struct naming *naming, struct node *node, const struct frame *frame,
                      const struct node *callee, uint64_t calls, uint64_t cost)
{
    if (!naming->entries)
        return;
    GArray *entries = g_hash_table_lookup(naming->entries, node);
    if (!entries)
        g_hash_table_insert(naming->entries, node,
                            entries = g_array_new(false, false, sizeof(struct entry)));
    g_array_append_vals(entries, &(struct entry){frame->file, frame->line, callee, calls, cost}, 1);
}

/* Adds `cost` to each inlined function of `frames` below `node`, and returns the innermost. */
static struct node *enter_inlined(const struct naming *naming, struct node *node,
                                  const struct stack *frames, uint64_t cost)
{
    for (size_t i = frames->count; i-- > 1;) {
        struct node *callee = node_child(node, frames->frames[i - 1].function);
        add_entry(naming, node, &frames->frames[i], callee, 0, cost);
        callee->total += cost;
        node = callee;
    }
    return node;
}

static void add_paths(const struct naming *naming, struct node *named, const struct node *node)
{
    named->total += node->total;
    const GArray *shares = line_shares_take(naming->shares, node);
    for (guint i = 0; i < shares->len; i++) {
        const struct line_share *share = &g_array_index(shares, struct line_share, i);
        add_entry(naming, enter_inlined(naming, named, share->frames, share->cost),
                  &share->frames->frames[0], NULL, 0, share->cost);
    }
    FOR_EACH (const struct node, child, node->children) {
        const struct stack *call = frames_of_call(node, child);
        struct node *caller = enter_inlined(naming, named, call, child->total);
        struct node *callee = node_child(caller, child->function);
        add_entry(naming, caller, &call->frames[0], callee, child->calls, child->total);
        add_paths(naming, callee, child);
    }
}

struct node *named_paths_of(const struct part *part, GHashTable *entries)
{
    struct paths paths = paths_of(part);
    struct naming naming = {line_shares_new(&paths), entries};
    struct node *root = node_new(paths.root->function);
    add_paths(&naming, root, paths.root);
    tree_finish(root, root->total);
    line_shares_free(naming.shares);
    paths_clear(&paths);
    return root;
}
