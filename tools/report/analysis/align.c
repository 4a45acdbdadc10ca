/* SPDX-License-Identifier: MIT */
#include "align.h"

#include <math.h>

#include "tools/report/model/tree.h"

/* Of the new and the vanished calls of one function, only the costliest are tried as pairs. */
enum { MAX_CANDIDATES = 64, MAX_LINE_PAIRS = 1 << 24 };

static void add_tree(struct node *into, const struct node *from)
{
    into->total += from->total;
    into->calls += from->calls;
    into->inlined |= from->inlined;
    into->apportioned |= from->apportioned;
    into->collapsed |= from->collapsed;
    FOR_EACH (const struct node, child, from->children)
        add_tree(node_child(into, child->function), child);
}

static double likeness(double a, double b)
{
    return a == b ? 1 : MIN(a, b) / MAX(a, b);
}

/* The cost of `node`'s callees that `other` calls too. */
static double cost_in_common(const struct node *node, const struct node *other)
{
    double cost = 0;
    FOR_EACH (const struct node, child, node->children)
        cost += node_find(other, child->function) ? (double)child->total : 0;
    return cost;
}

struct level {
    const struct node *now;
    struct node *gathered; /* the earlier calls, under today's names */
    GPtrArray *fresh;      /* of `now`'s children, those with no earlier call yet */
    double scale;
    GHashTable *renames;
};

static const struct node *find_renamed(const struct level *level, const struct node *vanished)
{
    const struct node *best = NULL;
    double best_likeness = 0.6;
    /* Where all names are lost, costs alone would pair the wrong ones. */
    if (is_offset(vanished->function))
        return NULL;
    FOR_EACH (const struct node, fresh, level->fresh) {
        double cost = likeness((double)fresh->total, (double)vanished->total * level->scale);
        double calls = likeness((double)fresh->calls, (double)vanished->calls * level->scale);
        double callees = cost_in_common(vanished, fresh) / (double)MAX(vanished->total, 1);
        double both =
            fresh->inlined || vanished->inlined || calls > 0.9 ? MAX(cost, 0.9 * callees) : 0;
        if (both > best_likeness && !node_find(vanished, fresh->function) &&
            !node_find(fresh, vanished->function)) {
            best = fresh;
            best_likeness = both;
        }
    }
    return best;
}

static void gather(struct level *level, const struct node *earlier, bool may_dissolve);

static void place_vanished(struct level *level, const struct node *vanished, bool may_dissolve)
{
    const struct node *renamed = find_renamed(level, vanished);
    if (renamed) {
        g_ptr_array_remove(level->fresh, (void *)renamed);
        g_hash_table_insert(level->renames, (void *)vanished->function, (void *)renamed->function);
        add_tree(node_child(level->gathered, renamed->function), vanished);
        return;
    }
    FOR_EACH (const struct node, fresh, level->fresh) {
        /* A function that was inlined, or is new, stands between. */
        if (node_find(fresh, vanished->function)) {
            struct node *between = node_child(level->gathered, fresh->function);
            between->total += vanished->total;
            add_tree(node_child(between, vanished->function), vanished);
            return;
        }
    }
    if (may_dissolve && cost_in_common(vanished, level->now) > 0)
        gather(level, vanished, false);
    else
        add_tree(node_child(level->gathered, vanished->function), vanished);
}

static void gather(struct level *level, const struct node *earlier, bool may_dissolve)
{
    FOR_EACH (const struct node, child, earlier->children) {
        const struct node *twin = node_find(level->now, child->function);
        if (twin) {
            add_tree(node_child(level->gathered, child->function), child);
            g_ptr_array_remove(level->fresh, (void *)twin);
        }
    }
    FOR_EACH (const struct node, child, earlier->children)
        if (!node_find(level->now, child->function))
            place_vanished(level, child, may_dissolve);
}

/* A new function that costs what its caller has lost was inlined in it before. */
static void credit_outlined(struct level *level, uint64_t earlier_total)
{
    uint64_t self = earlier_total;
    FOR_EACH (const struct node, child, level->gathered->children)
        self = less(self, child->total);
    uint64_t lost = less(self, round_to_count((double)level->now->self / level->scale));
    FOR_EACH (const struct node, fresh, level->fresh) {
        struct node *earlier = node_find(level->gathered, fresh->function);
        uint64_t own =
            round_to_count((double)(earlier ? fresh->self : fresh->total) / level->scale);
        if (!earlier && lost < own / 2)
            continue;
        earlier = node_child(level->gathered, fresh->function);
        earlier->calls = round_to_count((double)fresh->calls / level->scale);
        earlier->total += MIN(lost, own);
        lost = less(lost, own);
    }
}

static void align(struct node *into, const struct node *now, const struct node *before,
                  double scale, GHashTable *renames)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    FOR_EACH (struct node, child, now->children)
        if (!node_find(before, child->function) && fresh->len < MAX_CANDIDATES)
            g_ptr_array_add(fresh, child);
    *into = (struct node){.function = into->function,
                          .total = before->total,
                          .calls = before->calls,
                          .inlined = before->inlined,
                          .apportioned = before->apportioned,
                          .collapsed = before->collapsed,
                          .children = into->children};
    if (before->collapsed)
        return;
    struct level level = {now, NULL, fresh, scale, renames};
    if (fresh->len) {
        level.gathered = node_new(now->function);
        gather(&level, before, true);
        credit_outlined(&level, before->total);
    }
    FOR_EACH (const struct node, child, (level.gathered ? level.gathered : before)->children) {
        const struct node *twin = node_find(now, child->function);
        if (twin)
            align(node_child(into, child->function), twin, child, scale, renames);
        else
            add_tree(node_child(into, child->function), child);
    }
    node_free(level.gathered);
}

struct node *align_tree(const struct node *now, const struct node *before, double scale,
                        GHashTable *renames)
{
    struct node *root = node_new(before->function);
    if (now->function != before->function)
        g_hash_table_insert(renames, (void *)before->function, (void *)now->function);
    align(root, now, before, scale, renames);
    tree_finish(root, 0);
    return root;
}

static int order_lines(const void *first, const void *second)
{
    return ORDER(((const struct aligned_line *)first)->line,
                 ((const struct aligned_line *)second)->line);
}

/* `shift` is how far the function's first line has moved. */
static float line_likeness(const struct aligned_line *now, const struct aligned_line *before,
                           uint64_t shift)
{
    double score =
        0.5 + likeness(now->cost, before->cost) + (now->line - before->line == shift ? 0.5 : 0);
    if (now->runs > 0 && before->runs > 0)
        score += (now->runs == before->runs) +
                 (likeness(now->cost / now->runs, before->cost / before->runs) > 0.98);
    return (float)(score + (now->cost == before->cost));
}

void align_lines(GArray *now, GArray *before)
{
    if (!now->len || !before->len || (uint64_t)now->len * before->len > MAX_LINE_PAIRS)
        return;
    g_array_sort(now, order_lines);
    g_array_sort(before, order_lines);
    struct aligned_line *a = (struct aligned_line *)now->data;
    const struct aligned_line *b = (const struct aligned_line *)before->data;
    uint64_t shift = a[0].line - b[0].line;
    size_t width = (size_t)before->len + 1;
    /* best[i * width + k]: the score of the best match of the lines from i and from k on. */
    float *best = g_new0(float, (now->len + 1) * width);
    for (size_t i = now->len; i--;) {
        for (size_t k = before->len; k--;) {
            float *at = &best[i * width + k];
            *at =
                fmaxf(fmaxf(at[1], at[width]), at[width + 1] + line_likeness(&a[i], &b[k], shift));
        }
    }
    for (size_t i = 0, k = 0; i < now->len && k < before->len;) {
        const float *at = &best[i * width + k];
        if (*at == at[width + 1] + line_likeness(&a[i], &b[k], shift))
            a[i++].partner = b[k++].owner;
        else if (*at == at[width])
            i++;
        else
            k++;
    }
    g_free(best);
}
