/* SPDX-License-Identifier: MIT */
#include "blame.h"

#include <math.h>

#include "own_code.h"
#include "tools/report/model/line_costs.h"
#include "tools/report/model/order.h"
#include "tools/report/model/tree.h"
#include "tools/report/symbols/resolver.h"
#include "tools/report/util/intern.h"

/* Who answers for some code. */
struct owner {
    const struct stack *key; /* its line, as a stack of one; NULL if there is none */
    const struct location *place;
    bool is_own;
};

struct account {
    struct owner owner;
    struct line_figures figures;
};

/* One real function's lines. */
struct split {
    double cost;
    double unowned;
    GPtrArray *lines; /* struct line_cost, costliest first */
};

struct attribution {
    const struct profile *profile;
    const char *function; /* whose lines answer, or NULL for all of the user's */
    GHashTable *splits;   /* by function */
    GHashTable *owners;   /* by the location of a call */
};

static struct owner owner_at(const struct attribution *how, const struct location *place)
{
    struct owner *known = g_hash_table_lookup(how->owners, place);
    if (known)
        return *known;
    struct owner owner = {0};
    const struct stack *frames = location_frames(place);
    for (const struct frame *frame = frames->frames;
         frame < frames->frames + frames->count && !owner.key; frame++)
        if ((!how->function || frame->function == how->function) && is_own_line(frame, place))
            owner = (struct owner){intern_stack(frame, 1), place, true};
    g_hash_table_insert(how->owners, (void *)place, g_memdup2(&owner, sizeof(owner)));
    return owner;
}

static struct owner whole_function(const struct location *function, bool is_own)
{
    return (struct owner){intern_stack(&(struct frame){.function = function->function}, 1),
                          function, is_own};
}

/* Who answers for what a node's own lines leave. Code with no lines that is linked into a program
 * with lines is taken for a static library. */
static struct owner owner_of_node(const struct attribution *how, const struct node *node,
                                  struct owner above)
{
    struct owner at_call = node->site->call ? owner_at(how, node->site->call) : (struct owner){0};
    if (at_call.key)
        above = at_call;
    const struct location *function = node->site->function;
    if (how->function)
        return above;
    const struct stack *entry = location_frames(function);
    const struct frame *outermost = &entry->frames[entry->count - 1];
    bool is_linked_in =
        above.key && above.key->frames[0].file && above.place->module == function->module;
    bool is_own = outermost->file ? is_own_line(outermost, function)
                                  : !is_linked_in && may_be_own_function(function);
    return is_own || !above.is_own ? whole_function(function, is_own) : above;
}

static void split_free(void *split)
{
    g_ptr_array_unref(((struct split *)split)->lines);
    g_free(split);
}

static struct attribution attribution_new(const struct profile *profile, const char *function)
{
    struct attribution how = {profile, function,
                              g_hash_table_new_full(NULL, NULL, NULL, split_free),
                              g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_autoptr(GPtrArray) lines = line_costs_list(profile->lines);
    FOR_EACH (struct line_cost, line, lines) {
        struct split *split = g_hash_table_lookup(how.splits, line->place->function);
        if (!split) {
            split = g_memdup2(&(struct split){.lines = g_ptr_array_new()}, sizeof(*split));
            g_hash_table_insert(how.splits, (void *)line->place->function, split);
        }
        g_ptr_array_add(split->lines, line);
        split->cost += (double)line->cost;
        split->unowned += owner_at(&how, line->place).key ? 0 : (double)line->cost;
    }
    return how;
}

static void attribution_clear(struct attribution *how)
{
    g_hash_table_unref(how->splits);
    g_hash_table_unref(how->owners);
}

static double unowned_share(const struct attribution *how, const struct node *node)
{
    const struct split *split = g_hash_table_lookup(how->splits, node->function);
    if (split && split->cost > 0)
        return split->unowned / split->cost;
    /* The lines of folded paths are there, under their own functions. */
    return how->profile->lines && g_str_equal(node->function, "[folded]") ? 0 : 1;
}

static struct line_figures *account_of(GHashTable *accounts, struct owner owner)
{
    struct account *account = g_hash_table_lookup(accounts, owner.key);
    if (!account) {
        account = g_memdup2(&(struct account){.owner = owner}, sizeof(*account));
        g_hash_table_insert(accounts, (void *)owner.key, account);
    }
    return &account->figures;
}

static void charge_calls(const struct attribution *how, GHashTable *accounts,
                         const struct node *node, struct owner above)
{
    struct owner owner = owner_of_node(how, node, above);
    if (owner.key && node->self)
        account_of(accounts, owner)->cost +=
            (double)node->self * how->profile->cost_factor * unowned_share(how, node);
    FOR_EACH (const struct node, child, node->children)
        charge_calls(how, accounts, child, owner);
}

/* A table of struct account, by its owner's key. */
static GHashTable *attribute(const struct attribution *how)
{
    const struct profile *profile = how->profile;
    GHashTable *accounts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) lines = line_costs_list(profile->lines);
    FOR_EACH (const struct line_cost, line, lines) {
        struct owner owner = owner_at(how, line->place);
        if (!owner.key)
            continue;
        struct line_figures *figures = account_of(accounts, owner);
        figures->cost += (double)line->cost * profile->line_cost_factor;
        if (intern_stack(line->frames->frames, 1) == owner.key)
            figures->runs += (double)line->runs * profile->line_runs_factor;
    }
    charge_calls(how, accounts, profile->sites, (struct owner){0});
    return accounts;
}

static GHashTable *reference_accounts(struct profile *profile, const char *function)
{
    if (!function && profile->by_own_line)
        return g_hash_table_ref(profile->by_own_line);
    struct attribution how = attribution_new(profile, function);
    GHashTable *accounts = attribute(&how);
    attribution_clear(&how);
    if (!function)
        profile->by_own_line = g_hash_table_ref(accounts);
    return accounts;
}

static double excess_of(const struct culprit *culprit)
{
    return culprit->subject.cost - culprit->reference.cost;
}

static int order_culprits(const void *first, const void *second)
{
    const struct culprit *a = first;
    const struct culprit *b = second;
    /* Sums of fractions differ in their last digits with the order of their terms. */
    int order = ORDER(round(16 * excess_of(b)), round(16 * excess_of(a)));
    return order ? order : order_stacks(intern_stack(&a->line, 1), intern_stack(&b->line, 1));
}

static GArray *list_culprits(GHashTable *subject, GHashTable *reference)
{
    GArray *culprits = g_array_new(false, false, sizeof(struct culprit));
    FOR_EACH_VALUE (const struct account, account, subject) {
        const struct account *usual = g_hash_table_lookup(reference, account->owner.key);
        struct culprit culprit = {account->owner.key->frames[0],
                                  account->owner.place,
                                  account->owner.is_own,
                                  account->figures,
                                  usual ? usual->figures : (struct line_figures){0},
                                  0};
        if (excess_of(&culprit) >= 0.5)
            g_array_append_val(culprits, culprit);
    }
    g_array_sort(culprits, order_culprits);
    struct culprit *all = (struct culprit *)culprits->data;
    double excess = 0;
    for (guint i = 0; i < culprits->len; i++)
        excess += excess_of(&all[i]);
    for (guint i = 0; i < culprits->len; i++)
        all[i].share = excess_of(&all[i]) / excess;
    return culprits;
}

/* The search for the call path on which a culprit has most of its excess. */
struct search {
    const struct attribution *how;
    const struct profile *reference;
    const struct stack *key;
    GHashTable *leaves; /* two struct leaf, by function: the culprit's own lines, and the unowned */
    GPtrArray *path;    /* struct node */
    GPtrArray *best_path;
    const struct line_cost *best_line;
    double best;
};

struct leaf {
    const struct line_cost *line; /* with the largest excess, or NULL */
    double excess;
    double sum;
};

/* [0] has the lines that the culprit owns; [1], those with no owner; [2], all. */
static const struct leaf *leaves_of(struct search *search, const char *function)
{
    struct leaf *leaves = g_hash_table_lookup(search->leaves, function);
    if (leaves)
        return leaves;
    g_hash_table_insert(search->leaves, (void *)function, leaves = g_new0(struct leaf, 3));
    const struct split *split = g_hash_table_lookup(search->how->splits, function);
    const struct profile *reference = search->reference;
    for (guint i = 0; split && i < split->lines->len; i++) {
        const struct line_cost *line = split->lines->pdata[i];
        const struct line_cost *usual =
            reference->lines ? g_hash_table_lookup(reference->lines, line->frames) : NULL;
        double excess = (double)line->cost * search->how->profile->line_cost_factor -
                        (usual ? (double)usual->cost * reference->line_cost_factor : 0);
        const struct stack *key = owner_at(search->how, line->place).key;
        leaves[2].sum += MAX(excess, 0);
        if (excess <= 0 || (key && key != search->key))
            continue;
        struct leaf *leaf = &leaves[!key];
        leaf->sum += excess;
        if (excess > leaf->excess)
            *leaf = (struct leaf){line, excess, leaf->sum};
    }
    return leaves;
}

static void offer(struct search *search, double excess, const struct line_cost *line)
{
    if (search->best_path->len && excess <= search->best)
        return;
    search->best = excess;
    search->best_line = line;
    g_ptr_array_set_size(search->best_path, 0);
    g_ptr_array_extend(search->best_path, search->path, NULL, NULL);
}

static void search_calls(struct search *search, struct node *node, const struct node *usual,
                         struct owner above)
{
    struct owner owner = owner_of_node(search->how, node, above);
    double excess = (double)node->self * search->how->profile->cost_factor -
                    (usual ? (double)usual->self * search->reference->cost_factor : 0);
    const struct leaf *leaves = leaves_of(search, node->function);
    g_ptr_array_add(search->path, node);
    if (leaves[0].line)
        offer(search, excess * leaves[0].sum / leaves[2].sum, leaves[0].line);
    if (owner.key == search->key && (leaves[1].line || !leaves[0].line))
        offer(search, leaves[2].sum > 0 ? excess * leaves[1].sum / leaves[2].sum : excess,
              leaves[1].line);
    g_ptr_array_sort(node->children, order_sites);
    FOR_EACH (struct node, child, node->children)
        search_calls(search, child, site_node_find(usual, child->site), owner);
    g_ptr_array_set_size(search->path, (int)search->path->len - 1);
}

static void append_frames(GArray *frames, GPtrArray *places, const struct location *place,
                          const char *function)
{
    const struct stack *stack =
        place ? location_frames(place) : intern_stack(&(struct frame){.function = function}, 1);
    g_array_append_vals(frames, stack->frames, (guint)stack->count);
    while (places->len < frames->len)
        g_ptr_array_add(places, (void *)place);
}

static void find_frames(struct blame *blame, const struct attribution *how,
                        const struct profile *reference)
{
    const struct culprit *culprit = blame_culprit(blame, 0);
    g_autoptr(GHashTable) leaves = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    struct search search = {how,  reference, intern_stack(&culprit->line, 1), leaves, path, best,
                            NULL, 0};
    search_calls(&search, how->profile->sites, reference->sites, (struct owner){0});
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    const struct location *place = search.best_line ? search.best_line->place : NULL;
    for (guint i = best->len; i--;) {
        const struct node *node = best->pdata[i];
        append_frames(frames, blame->places, place, node->function);
        place = node->site->call;
    }
    /* Its function is in no node where paths were folded. */
    if (best->len == 0)
        append_frames(frames, blame->places, culprit->place, NULL);
    blame->frames = intern_stack((const void *)frames->data, frames->len);
    for (size_t i = frames->len; i--;) {
        const struct frame *frame = &blame->frames->frames[i];
        if (frame->function == culprit->line.function &&
            (!culprit->line.file || frame->line == culprit->line.line))
            blame->line_index = i;
    }
}

bool samples_show_excess(double samples, double expected)
{
    /* Well over three standard deviations of a count, and never fewer than four samples. */
    return samples - expected >= 3.5 * sqrt(expected + 1) - 0.01;
}

/* Few samples may tell the function, where they do not tell a line. */
static bool is_supported(const GArray *culprits, const struct profile *subject)
{
    const struct culprit *first = (const struct culprit *)culprits->data;
    return culprits->len &&
           (!subject->sampled || samples_show_excess(first->subject.cost / subject->cost_factor,
                                                     first->reference.cost / subject->cost_factor));
}

struct blame *blame_new(struct profile *subject, struct profile *reference, const char *function)
{
    struct attribution how = attribution_new(subject, function);
    g_autoptr(GHashTable) accounts = attribute(&how);
    g_autoptr(GHashTable) usual = reference_accounts(reference, function);
    g_autoptr(GArray) culprits = list_culprits(accounts, usual);
    struct blame *blame = NULL;
    if (is_supported(culprits, subject)) {
        blame = g_new(struct blame, 1);
        *blame =
            (struct blame){.culprits = g_steal_pointer(&culprits), .places = g_ptr_array_new()};
        find_frames(blame, &how, reference);
    }
    attribution_clear(&how);
    return blame;
}

void blame_free(struct blame *blame)
{
    if (!blame)
        return;
    g_array_unref(blame->culprits);
    g_ptr_array_unref(blame->places);
    g_free(blame);
}

double blame_overlap(const struct blame *a, const struct blame *b)
{
    enum { COMPARED = 64 };
    double overlap = 0;
    for (guint i = 0; i < MIN(a->culprits->len, COMPARED); i++) {
        for (guint k = 0; k < MIN(b->culprits->len, COMPARED); k++) {
            const struct culprit *x = blame_culprit(a, i);
            const struct culprit *y = blame_culprit(b, k);
            if (x->line.function == y->line.function && x->line.file == y->line.file &&
                x->line.line == y->line.line)
                overlap += MIN(x->share, y->share);
        }
    }
    return overlap;
}
