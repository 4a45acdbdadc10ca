/* SPDX-License-Identifier: MIT */
#include "blame.h"

#include <math.h>

#include "tools/report/model/order.h"
#include "tools/report/model/tree.h"
#include "tools/report/symbols/resolver.h"

static GHashTable *reference_accounts(struct profile *profile, const char *function)
{
    if (!function && profile->by_own_line)
        return g_hash_table_ref(profile->by_own_line);
    struct attribution how = attribution_new(profile, function);
    GHashTable *accounts = accounts_new(&how);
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
    return order ? order : order_stacks(a->key, b->key);
}

/* Code that moved between functions has new lines, but its function has gained nothing. */
static bool is_borne_out(const struct culprit *culprit, const struct alignment *alignment)
{
    const double *growth = g_hash_table_lookup(alignment->growth, culprit->line.function);
    return growth && *growth >= excess_of(culprit) / 2;
}

static GArray *list_culprits(GHashTable *subject, GHashTable *reference,
                             const struct alignment *alignment, double floor)
{
    GArray *culprits = g_array_new(false, false, sizeof(struct culprit));
    FOR_EACH_VALUE (const struct account, account, subject) {
        const struct account *usual = g_hash_table_lookup(reference, account->owner.key);
        /* What a text baseline leaves out may have cost that much, and run as often. */
        struct line_figures unlisted = {floor, floor > 0 ? account->figures.runs : 0};
        struct culprit culprit = {account->owner.key->frames[0],
                                  account->owner.key,
                                  account->owner.place,
                                  account->owner.is_own,
                                  account->figures,
                                  usual ? usual->figures : unlisted,
                                  0};
        if (excess_of(&culprit) >= 0.5 && (!alignment || is_borne_out(&culprit, alignment)))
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
    GHashTable *leaves; /* struct leaves, by function */
};

struct leaf {
    const struct line_cost *line; /* with the largest excess, or NULL */
    double excess;
    double sum;
};

/* The excess in one function's own lines. */
struct leaves {
    struct leaf owned; /* by the culprit */
    struct leaf unowned;
    double sum; /* of all, whoever owns them */
};

static const struct leaves *leaves_of(struct search *search, const char *function)
{
    struct leaves *leaves = g_hash_table_lookup(search->leaves, function);
    if (leaves)
        return leaves;
    g_hash_table_insert(search->leaves, (void *)function, leaves = g_new0(struct leaves, 1));
    const struct split *split = g_hash_table_lookup(search->how->splits, function);
    const struct profile *reference = search->reference;
    for (guint i = 0; split && i < split->lines->len; i++) {
        const struct line_cost *line = split->lines->pdata[i];
        const struct line_cost *usual =
            reference->lines ? g_hash_table_lookup(reference->lines, line->frames) : NULL;
        double excess = (double)line->cost * search->how->profile->line_cost_factor -
                        (usual ? (double)usual->cost * reference->line_cost_factor : 0);
        const struct stack *key = owner_at(search->how, line->place).key;
        leaves->sum += MAX(excess, 0);
        if (excess <= 0 || (key && key != search->key))
            continue;
        struct leaf *leaf = key ? &leaves->owned : &leaves->unowned;
        leaf->sum += excess;
        if (excess > leaf->excess)
            *leaf = (struct leaf){line, excess, leaf->sum};
    }
    return leaves;
}

/* What a culprit answers for in a subtree, and the branch with most of that. */
struct branch {
    double sum;
    double branch_sum;
    GSList *path; /* struct node, outermost first; NULL if there is nothing */
    const struct line_cost *line;
};

/* Takes `branch`'s path. */
static void offer(struct branch *best, bool *has_any, struct branch branch)
{
    best->sum += MAX(branch.sum, 0);
    if (*has_any && branch.sum <= best->branch_sum) {
        g_slist_free(branch.path);
        return;
    }
    g_slist_free(best->path);
    *best = (struct branch){best->sum, branch.sum, branch.path, branch.line};
    *has_any = true;
}

/* A node's twin in the reference's tree by site or, from another build, in both trees by name. */
struct twins {
    const struct node *usual;
    const struct node *named;
};

static struct twins twins_of(struct twins parent, const struct node *node)
{
    if (!parent.named)
        return (struct twins){site_node_find(parent.usual, node->site), NULL};
    return (struct twins){node_find(parent.usual, node->function),
                          node_find(parent.named, node->function)};
}

static struct branch search_calls(struct search *search, struct node *node, struct twins twins,
                                  struct owner above)
{
    if (twins.usual && twins.usual->collapsed && twins.named &&
        (double)twins.named->total * search->how->profile->cost_factor <=
            (double)twins.usual->total * search->reference->cost_factor)
        return (struct branch){0};
    struct owner owner = owner_of_node(search->how, node, above);
    double part = twins.named ? (double)node->self / (double)MAX(twins.named->self, 1) : 1;
    double excess =
        (double)node->self * search->how->profile->cost_factor -
        (twins.usual ? part * (double)twins.usual->self * search->reference->cost_factor : 0);
    const struct leaves *leaves = leaves_of(search, node->function);
    struct branch best = {0};
    bool has_any = false;
    if (leaves->owned.line)
        offer(&best, &has_any,
              (struct branch){.sum = excess * leaves->owned.sum / leaves->sum,
                              .line = leaves->owned.line});
    if (owner.key == search->key && (leaves->unowned.line || !leaves->owned.line))
        offer(&best, &has_any,
              (struct branch){.sum = leaves->sum > 0 ? excess * leaves->unowned.sum / leaves->sum
                                                     : excess,
                              .line = leaves->unowned.line});
    g_ptr_array_sort(node->children, order_sites);
    FOR_EACH (struct node, child, node->children) {
        struct branch branch = search_calls(search, child, twins_of(twins, child), owner);
        if (branch.path)
            offer(&best, &has_any, branch);
    }
    if (has_any)
        best.path = g_slist_prepend(best.path, node);
    return best;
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
                        const struct profile *reference, const struct alignment *alignment)
{
    const struct culprit *culprit = blame_culprit(blame, 0);
    g_autoptr(GHashTable) leaves = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct search search = {how, reference, culprit->key, leaves};
    struct twins roots = alignment ? (struct twins){alignment->reference, alignment->subject}
                                   : (struct twins){reference->sites, NULL};
    struct branch best = search_calls(&search, how->profile->sites, roots, (struct owner){0});
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    const struct location *place = best.line ? best.line->place : NULL;
    g_autoptr(GSList) path = g_slist_reverse(best.path);
    for (const GSList *step = path; step; step = step->next) {
        const struct node *node = step->data;
        append_frames(frames, blame->places, place, node->function);
        place = node->site->call;
    }
    /* Its function is in no node where paths were folded. */
    if (!path)
        append_frames(frames, blame->places, culprit->place, NULL);
    blame->frames = intern_stack((const void *)frames->data, frames->len);
    for (size_t i = frames->len; i--;) {
        const struct frame *frame = &blame->frames->frames[i];
        if (frame->function == culprit->line.function &&
            (!culprit->line.file || frame->line == culprit->line.line))
            blame->line_index = i;
    }
}

bool is_beyond_chance(double cost, const struct profile *subject, double usual,
                      const struct profile *reference)
{
    /* In standard deviations of the two counts. With no usual cost, it takes four samples. */
    static const double MARGIN = 3.5;
    double a = subject->cost_factor;
    double b = reference->cost_factor;
    return !subject->sampled || cost - usual >= MARGIN * sqrt(usual * (a + b) + a * MAX(a, b));
}

/* NAN if some are not known. */
static double calls_of(const struct node *node, const char *function)
{
    if (node->collapsed)
        return NAN;
    double calls = node->function == function ? (double)node->calls : 0;
    FOR_EACH (const struct node, child, node->children)
        calls += calls_of(child, function);
    return calls;
}

struct blame *blame_new(struct profile *subject, struct profile *reference, const char *function,
                        const struct alignment *alignment)
{
    struct attribution how = attribution_new(subject, function);
    g_autoptr(GHashTable) accounts = accounts_new(&how);
    g_autoptr(GHashTable) usual = reference_accounts(reference, function);
    g_autoptr(GHashTable) aligned =
        alignment ? accounts_aligned(accounts, usual, alignment->renames) : NULL;
    g_autoptr(GArray) culprits =
        list_culprits(accounts, aligned ? aligned : usual, alignment, reference->floor);
    const struct culprit *first = (const struct culprit *)culprits->data;
    struct blame *blame = NULL;
    /* Few samples may tell the function, where they do not tell a line. */
    if (culprits->len &&
        is_beyond_chance(first->subject.cost, subject, first->reference.cost, reference)) {
        const char *real = first->place->function;
        double usual_calls = calls_of(alignment ? alignment->reference : reference->sites, real);
        blame = g_new(struct blame, 1);
        *blame = (struct blame){.culprits = g_steal_pointer(&culprits),
                                .places = g_ptr_array_new(),
                                .calls = profile_calls(subject, calls_of(subject->sites, real)),
                                .reference_calls =
                                    isnan(usual_calls) ? 0 : profile_calls(reference, usual_calls)};
        find_frames(blame, &how, reference, alignment);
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
    g_autoptr(GHashTable) ours = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < a->culprits->len; i++)
        g_hash_table_insert(ours, (void *)blame_culprit(a, i)->key, (void *)blame_culprit(a, i));
    double overlap = 0;
    for (guint i = 0; i < b->culprits->len; i++) {
        const struct culprit *twin = g_hash_table_lookup(ours, blame_culprit(b, i)->key);
        overlap += twin ? MIN(twin->share, blame_culprit(b, i)->share) : 0;
    }
    return overlap;
}
