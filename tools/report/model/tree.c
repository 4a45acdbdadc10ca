/* SPDX-License-Identifier: MIT */
#include "tree.h"
#include "order.h"

#include <string.h>

enum { FEW_CHILDREN = 16 };

/* Shared by all leaves, which are half of a tree. */
static GPtrArray *no_children(void)
{
    static GPtrArray *none;
    return none ? none : (none = g_ptr_array_new());
}

struct node *node_new(const char *function)
{
    struct node *node = g_new0(struct node, 1);
    node->function = function;
    node->children = no_children();
    return node;
}

void node_free(struct node *node)
{
    if (!node)
        return;
    if (node->children != no_children())
        g_ptr_array_unref(node->children);
    g_clear_pointer(&node->by_key, g_hash_table_unref);
    if (node->per_call)
        g_rc_box_release((void *)node->per_call);
    g_free(node);
}

static const void *key_of(const struct node *node)
{
    return node->site ? (const void *)node->site : node->function;
}

static struct node *find(const struct node *parent, const void *key)
{
    if (parent->by_key)
        return g_hash_table_lookup(parent->by_key, key);
    FOR_EACH (struct node, child, parent->children)
        if (key_of(child) == key)
            return child;
    return NULL;
}

struct node *node_find(const struct node *parent, const char *function)
{
    return parent ? find(parent, function) : NULL;
}

static void adopt(struct node *parent, struct node *child)
{
    if (parent->children == no_children())
        parent->children = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    g_ptr_array_add(parent->children, child);
    if (parent->by_key) {
        g_hash_table_insert(parent->by_key, (void *)key_of(child), child);
    } else if (parent->children->len > FEW_CHILDREN) {
        parent->by_key = g_hash_table_new(NULL, NULL);
        FOR_EACH (struct node, each, parent->children)
            g_hash_table_insert(parent->by_key, (void *)key_of(each), each);
    }
}

struct node *node_child(struct node *parent, const char *function)
{
    struct node *child = node_find(parent, function);
    if (!child) {
        child = node_new(function);
        adopt(parent, child);
    }
    return child;
}

struct node *site_node_new(const struct site *site)
{
    struct node *node = node_new(site->function->function);
    node->site = site;
    return node;
}

struct node *site_node_find(const struct node *parent, const struct site *site)
{
    return parent ? find(parent, site) : NULL;
}

struct node *site_node_child(struct node *parent, const struct site *site)
{
    struct node *child = find(parent, site);
    if (!child)
        adopt(parent, child = site_node_new(site));
    return child;
}

struct call_figures *call_figures_new(uint32_t bucket_count)
{
    struct call_figures *calls = g_rc_box_alloc0(sizeof(*calls) + bucket_count * sizeof(uint64_t));
    calls->bucket_count = bucket_count;
    return calls;
}

void node_add(struct node *into, const struct node *from)
{
    into->total += from->total;
    into->calls += from->calls;
    into->samples += from->samples;
    into->iterations += from->iterations;
    into->left_out_calls += from->left_out_calls;
    into->left_out_total += from->left_out_total;
    if (!from->per_call)
        return;
    /* Most functions have one site, and then both trees share these large figures. */
    if (!into->per_call) {
        into->per_call = g_rc_box_acquire((struct call_figures *)from->per_call);
        return;
    }
    struct call_figures *sum =
        call_figures_new(MAX(into->per_call->bucket_count, from->per_call->bucket_count));
    sum->figures = into->per_call->figures;
    pp_figures_merge(&sum->figures, &from->per_call->figures);
    for (size_t i = 0; i < sum->bucket_count; i++)
        sum->histogram[i] = calls_with_bits(into->per_call, i) + calls_with_bits(from->per_call, i);
    sum->nested_total = into->per_call->nested_total + from->per_call->nested_total;
    g_rc_box_release((void *)into->per_call);
    into->per_call = sum;
}

static void node_add_recorded(struct node *into, const struct recorded_node *from)
{
    node_add(into, &(struct node){.total = from->total,
                                  .calls = from->calls,
                                  .samples = from->samples,
                                  .iterations = from->iterations,
                                  .left_out_calls = from->left_out_calls,
                                  .left_out_total = from->left_out_total,
                                  .per_call = from->per_call});
}

struct node *tree_by_site(const GArray *recorded)
{
    if (!recorded || recorded->len == 0)
        return NULL;
    struct node **nodes = g_new(struct node *, recorded->len);
    for (guint i = 0; i < recorded->len; i++) {
        const struct recorded_node *each = &g_array_index(recorded, struct recorded_node, i);
        nodes[i] = i ? site_node_child(nodes[each->parent], each->site) : site_node_new(each->site);
        node_add_recorded(nodes[i], each);
    }
    struct node *root = nodes[0];
    g_free(nodes);
    return root;
}

static void absorb(struct node *into, struct node *from)
{
    node_add(into, from);
    FOR_EACH (struct node, child, from->children) {
        struct node *twin = find(into, key_of(child));
        if (twin)
            absorb(twin, child);
        else
            adopt(into, child);
    }
    g_ptr_array_set_free_func(from->children, NULL);
    node_free(from);
}

void tree_merge(struct node **into, struct node *from)
{
    if (!*into) {
        *into = from;
    } else if (from) {
        if (order_sites(&from, into) < 0) {
            (*into)->function = from->function;
            (*into)->site = from->site;
        }
        absorb(*into, from);
    }
}

static int order_nodes(const void *first, const void *second)
{
    const struct node *a = *(struct node *const *)first;
    const struct node *b = *(struct node *const *)second;
    if (a->samples != b->samples)
        return ORDER(b->samples, a->samples);
    return a->total != b->total ? ORDER(b->total, a->total) : strcmp(a->function, b->function);
}

/* In a live file a child may be an iteration ahead of its parent, which then grows to hold it. */
static void settle(struct node *node, bool sampled)
{
    uint64_t below = 0;
    FOR_EACH (struct node, child, node->children) {
        settle(child, sampled);
        below += MIN(child->total, UINT64_MAX - below);
        child->iterations = MIN(child->iterations, node->iterations);
    }
    node->total = MAX(sampled ? node->samples : node->total, below);
    node->self = node->total - below;
    node->samples = sampled ? node->total : 0;
    g_ptr_array_sort(node->children, order_nodes);
}

static void share_out(struct node *node, struct sharing *sharing)
{
    node->total = node->self = next_share(sharing, node->self);
    FOR_EACH (struct node, child, node->children) {
        share_out(child, sharing);
        node->total += child->total;
    }
}

void tree_finish(struct node *root, uint64_t cost)
{
    if (!root)
        return;
    settle(root, root->samples > 0);
    if (root->samples)
        share_out(root, &(struct sharing){.cost = cost, .weight = root->samples});
}

static void add_by_name(struct node *named, const struct node *site)
{
    node_add(named, site);
    FOR_EACH (const struct node, child, site->children)
        add_by_name(node_child(named, child->function), child);
}

static struct tree_by_name name_tree(const struct node *sites, uint64_t cost)
{
    struct node *root = sites ? node_new(sites->function) : NULL;
    if (root)
        add_by_name(root, sites);
    tree_finish(root, cost);
    return (struct tree_by_name){root, true};
}

struct node *peak_tree(const struct peak *peak)
{
    if (!peak->named.is_made) {
        struct node *sites = tree_by_site(peak->recorded);
        ((struct peak *)peak)->named = name_tree(sites, peak->values[0]);
        node_free(sites);
    }
    return peak->named.root;
}

struct node *region_tree(const struct region *region)
{
    if (!region->named.is_made)
        ((struct region *)region)->named =
            name_tree(region->sites, region->summary.metrics[0].figures.sum);
    return region->named.root;
}

void tree_forget(struct tree_by_name *tree)
{
    node_free(tree->root);
    *tree = (struct tree_by_name){0};
}

bool tree_focus(struct node *root, bool (*wanted)(const char *function, const void *context),
                const void *context)
{
    if (wanted(root->function, context))
        return true;
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    g_ptr_array_extend(children, root->children, NULL, NULL);
    g_free(g_ptr_array_steal(root->children, NULL));
    g_clear_pointer(&root->by_key, g_hash_table_unref);
    root->total = root->self = root->samples = 0;
    FOR_EACH (struct node, child, children) {
        if (tree_focus(child, wanted, context)) {
            adopt(root, child);
            root->total += child->total;
            root->samples += child->samples;
        } else {
            node_free(child);
        }
    }
    g_ptr_array_sort(root->children, order_nodes);
    return root->children->len > 0;
}

void tree_drop_unused(struct node *node)
{
    for (guint i = node->children->len; i--;) {
        struct node *child = node->children->pdata[i];
        tree_drop_unused(child);
        if (child->calls || child->total || child->children->len)
            continue;
        if (node->by_key)
            g_hash_table_remove(node->by_key, key_of(child));
        g_ptr_array_remove_index_fast(node->children, i);
    }
}

static void add_real_calls(struct node *real, const struct node *node)
{
    FOR_EACH (const struct node, child, node->children) {
        struct node *twin = child->inlined ? real : node_child(real, child->function);
        if (!child->inlined) {
            node_add(twin, child);
            twin->collapsed |= child->collapsed;
        }
        add_real_calls(twin, child);
    }
}

struct node *tree_without_inlined(const struct node *root)
{
    struct node *real = node_new(root->function);
    node_add(real, root);
    add_real_calls(real, root);
    return real;
}
