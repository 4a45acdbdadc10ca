/* SPDX-License-Identifier: MIT */
#include "explain.h"

#include <math.h>
#include <string.h>

#include "align.h"
#include "tools/report/model/tree.h"
#include "tools/report/util/intern.h"

/* The path goes on while one callee holds this much of the whole excess. */
static const double DOMINANT = 0.5;
/* Below a new or more frequent call the reason is known, and a step must not give up much. */
static const double NEARLY_ALL = 0.9;

/* With fewer calls than this, a typical iteration has none. */
static const double RARE = 0.1;

static struct path_cost cost_of(const struct node *node, const struct profile *profile)
{
    if (!node)
        return (struct path_cost){0};
    return (struct path_cost){(double)node->total * profile->cost_factor,
                              (double)node->self * profile->cost_factor,
                              profile_calls(profile, (double)node->calls)};
}

static double excess_of(const struct contrast *contrast)
{
    return contrast->subject.total - contrast->reference.total;
}

static int order_contrasts(const void *first, const void *second)
{
    const struct contrast *a = *(struct contrast *const *)first;
    const struct contrast *b = *(struct contrast *const *)second;
    int order = ORDER(excess_of(b), excess_of(a));
    if (!order)
        order = ORDER(b->subject.total, a->subject.total);
    return order ? order : strcmp(a->function, b->function);
}

static void contrast_free(struct contrast *contrast)
{
    g_ptr_array_unref(contrast->children);
    g_free(contrast);
}

static struct contrast *contrast_new(const struct node *subject, const struct node *reference,
                                     const struct profile *const sides[2])
{
    struct contrast *contrast = g_new0(struct contrast, 1);
    contrast->function = subject ? subject->function : reference->function;
    contrast->subject = cost_of(subject, sides[0]);
    contrast->reference = cost_of(reference, sides[1]);
    contrast->inlined = (subject && subject->inlined) || (reference && reference->inlined);
    contrast->apportioned =
        (subject && subject->apportioned) || (reference && reference->apportioned);
    if (contrast->inlined)
        contrast->subject.calls = contrast->reference.calls = 0;
    GPtrArray *children = g_ptr_array_new_with_free_func((GDestroyNotify)contrast_free);
    contrast->children = children;
    if (reference && reference->collapsed) {
        contrast->subject.self = contrast->subject.total;
        contrast->hidden = subject;
        return contrast;
    }
    if (subject) {
        FOR_EACH (const struct node, child, subject->children)
            g_ptr_array_add(children,
                            contrast_new(child, node_find(reference, child->function), sides));
    }
    if (reference) {
        FOR_EACH (const struct node, child, reference->children)
            if (!node_find(subject, child->function))
                g_ptr_array_add(children, contrast_new(NULL, child, sides));
    }
    g_ptr_array_sort(children, order_contrasts);
    return contrast;
}

static bool is_first_call_cost(const char *function)
{
    static const char *const prefixes[] = {
        "_dl_runtime_resolve", "_dl_fixup",           "ld-linux",
        "ptmalloc_init",       "tcache_init",         "sysmalloc",
        "arena_get2",          "_IO_file_doallocate", "tls_get_addr_tail"};
    for (size_t i = 0; i < PP_COUNT(prefixes); i++)
        if (g_str_has_prefix(function, prefixes[i]))
            return true;
    return false;
}

static double first_call_excess(const struct contrast *contrast)
{
    if (is_first_call_cost(contrast->function) && contrast->reference.calls < 0.5)
        return excess_of(contrast);
    double excess = 0;
    FOR_EACH (const struct contrast, child, contrast->children)
        excess += first_call_excess(child);
    return excess;
}

/* Whether the extra calls alone, at their usual price, make most of the excess. */
static bool is_called_more(const struct contrast *contrast)
{
    const struct path_cost *usual = &contrast->reference;
    return usual->calls > 0 &&
           (contrast->subject.calls - usual->calls) * usual->total / usual->calls >=
               DOMINANT * excess_of(contrast);
}

static enum change change_of(const struct contrast *step)
{
    const struct path_cost *usual = &step->reference;
    if ((usual->total <= 0 && usual->calls <= 0) ||
        (usual->calls > 0 && usual->calls < RARE && step->subject.calls >= 1))
        return CHANGE_NEW;
    return is_called_more(step) ? CHANGE_MORE_CALLS : CHANGE_DEARER;
}

/* The outermost change is the reason for those below it. A function that calls itself is no
 * change: deeper recursion makes its outer call dearer. */
static void follow_excess(struct explanation *explanation)
{
    const struct contrast *at = explanation->root;
    double excess = excess_of(at);
    guint length = 0;
    explanation->change = CHANGE_DEARER;
    explanation->share = 1;
    /* Below the root, the largest callee is worth naming even if it holds less than half. */
    double needed = MAX(at->subject.self - at->reference.self, excess / 10);
    while (at->children->len && excess_of(at->children->pdata[0]) >= needed) {
        const char *caller = at->function;
        at = at->children->pdata[0];
        g_ptr_array_add(explanation->path, (void *)at);
        if (at->function != caller) {
            length = explanation->path->len;
            explanation->share = MIN(excess_of(at) / excess, 1);
            if (explanation->change == CHANGE_DEARER) {
                explanation->changed = at;
                explanation->change = change_of(at);
            }
        }
        needed = explanation->change == CHANGE_DEARER
                     ? DOMINANT * excess
                     : MAX(DOMINANT * excess, NEARLY_ALL * excess_of(explanation->changed));
    }
    g_ptr_array_set_size(explanation->path, (int)length);
}

/* `reference_tree` may be NULL. */
static struct explanation *explain(struct profile *subject, const struct profile *reference,
                                   const struct node *reference_tree, enum detail detail)
{
    struct explanation *explanation = g_new0(struct explanation, 1);
    explanation->changed = explanation->root =
        contrast_new(profile_tree(subject, detail), reference_tree,
                     (const struct profile *[]){subject, reference});
    explanation->sampled = subject->sampled;
    explanation->samples = subject->sampled ? subject->sites->total : 0;
    explanation->path = g_ptr_array_new();
    if (reference_tree && excess_of(explanation->root) >= 0.5)
        follow_excess(explanation);
    return explanation;
}

static void blame_nothing(struct explanation *explanation)
{
    g_ptr_array_set_size(explanation->path, 0);
    explanation->changed = explanation->root;
    explanation->change = CHANGE_NONE;
    explanation->share = 0;
}

static bool may_be_chance(const struct explanation *explanation, const struct profile *subject,
                          const struct profile *reference)
{
    const GPtrArray *path = explanation->path;
    const struct contrast *last = path->len ? path->pdata[path->len - 1] : explanation->root;
    return explanation->change != CHANGE_NONE &&
           !is_beyond_chance(last->subject.total, subject, last->reference.total, reference);
}

/* In which iterations a line with this frame ran. `line` is 0 for any of the function's. */
static uint64_t iterations_with(const struct region *region, const char *function, uint64_t line)
{
    uint64_t most = 0;
    FOR_EACH_VALUE (const struct line_cost, each, region->lines)
        for (size_t i = 0; i < each->frames->count; i++)
            if (each->frames->frames[i].function == function &&
                (!line || each->frames->frames[i].line == line))
                most = MAX(most, each->iterations);
    return most;
}

static uint64_t iterations_of_change(const struct explanation *explanation,
                                     const struct region *region)
{
    if (explanation->changed->inlined)
        return iterations_with(region, explanation->changed->function, 0);
    const struct node *node = region_tree(region);
    FOR_EACH (const struct contrast, step, explanation->path) {
        node = step->inlined ? node : node_find(node, step->function);
        if (step == explanation->changed)
            break;
    }
    return node ? node->iterations : 0;
}

bool blame_is_concentrated(const struct blame *blame)
{
    return blame_culprit(blame, 0)->share > DOMINANT + 0.05;
}

/* Work that is spread is often the wake of something small, such as new objects. */
static struct culprit *find_unusual(struct blame *lines)
{
    enum { TIMES_THE_USUAL = 100 };
    static const double NOTICEABLE = 0.0005;
    struct culprit *found = NULL;
    for (guint i = 0; lines && i < lines->culprits->len && !found; i++) {
        const struct culprit *line = blame_culprit(lines, i);
        if (line->share >= NOTICEABLE &&
            line->subject.cost > TIMES_THE_USUAL * line->reference.cost && line->subject.runs > 0 &&
            (i || line->share < DOMINANT))
            found = g_memdup2(line, sizeof(*line));
    }
    blame_free(lines);
    return found;
}

/* The calls that hold most of the excess, from the root down to the first that a loop repeats. */
static GPtrArray *path_to_loop(struct contrast *root, const struct contrast **repeated)
{
    enum { MANY_CALLS = 8, TIMES_AS_MANY = 4 };
    static const double MOST = 0.6;
    GPtrArray *path = g_ptr_array_new();
    for (struct contrast *at = root; at && excess_of(at) >= MOST * excess_of(root);
         at = at->children->len ? at->children->pdata[0] : NULL) {
        if (at->subject.calls >= MAX(MANY_CALLS, TIMES_AS_MANY * at->reference.calls)) {
            *repeated = at;
            break;
        }
        g_ptr_array_add(path, at);
    }
    return path;
}

static void find_loop_and_spread(struct explanation *explanation, struct profile *subject,
                                 struct profile *reference, const struct alignment *alignment)
{
    g_autoptr(GPtrArray) path = path_to_loop(explanation->root, &explanation->repeated);
    if (!explanation->blame || blame_is_concentrated(explanation->blame))
        return;
    enum { MAX_TRIED = 12, MAX_UNUSUAL_DEPTH = 4 };
    double excess = excess_of(explanation->root);
    for (guint i = path->len; i-- && path->len - i <= MAX_TRIED && !explanation->spread;) {
        const struct contrast *step = path->pdata[i];
        explanation->spread = blame_new(subject, reference, step->function, alignment);
        explanation->spread_share = MIN(excess_of(step) / excess, 1);
    }
    for (guint i = 0; i < MIN(path->len, MAX_UNUSUAL_DEPTH) && !explanation->unusual &&
                      explanation->change != CHANGE_NEW;
         i++) {
        const struct contrast *step = path->pdata[i];
        explanation->unusual =
            find_unusual(blame_new(subject, reference, step->function, alignment));
    }
}

struct explanation *explain_peak(const struct region *region, const struct peak *peak,
                                 enum detail detail)
{
    g_autoptr(Profile) profile = profile_of_peak(peak);
    if (!profile)
        return NULL;
    struct profile *typical = peak_reference(region, peak);
    struct explanation *explanation =
        explain(profile, typical,
                typical && typical->iterations ? profile_tree(typical, detail) : NULL, detail);
    if (peak->mostly_away || may_be_chance(explanation, profile, typical))
        blame_nothing(explanation);
    if (explanation->change == CHANGE_NONE)
        return explanation;
    explanation->first_call = peak->iteration == 0 && first_call_excess(explanation->root) >=
                                                          DOMINANT * excess_of(explanation->root);
    explanation->iterations = region->summary.metrics[0].figures.count;
    explanation->ran_in = iterations_of_change(explanation, region);
    if (!(explanation->blame = blame_new(profile, typical, NULL, NULL)))
        return explanation;
    const struct frame *line = &blame_culprit(explanation->blame, 0)->line;
    explanation->line_ran_in = iterations_with(region, line->function, line->line);
    if (detail == WITH_INLINED)
        find_loop_and_spread(explanation, profile, typical, NULL);
    return explanation;
}

static double *sum_for(GHashTable *sums, const char *function)
{
    double *sum = g_hash_table_lookup(sums, function);
    if (!sum)
        g_hash_table_insert(sums, (void *)function, sum = g_new0(double, 1));
    return sum;
}

/* Below a collapsed call of the reference, none can have cost more than all of that. */
static void sum_least_growth(GHashTable *growth, const struct node *node, double factor,
                             double reference)
{
    FOR_EACH (const struct node, child, node->children) {
        double *sum = sum_for(growth, child->function);
        *sum = MAX(*sum, (double)child->total * factor - reference);
        sum_least_growth(growth, child, factor, reference);
    }
}

static void sum_growth(GHashTable *growth, GHashTable *above, const struct contrast *contrast)
{
    bool is_outermost = g_hash_table_add(above, (void *)contrast->function);
    *sum_for(growth, contrast->function) += is_outermost ? excess_of(contrast) : 0;
    if (contrast->hidden && excess_of(contrast) > 0)
        sum_least_growth(growth, contrast->hidden,
                         contrast->subject.total / (double)contrast->hidden->total,
                         contrast->reference.total);
    FOR_EACH (const struct contrast, child, contrast->children)
        sum_growth(growth, above, child);
    if (is_outermost)
        g_hash_table_remove(above, contrast->function);
}

static bool has_source_lines(const struct profile *profile, const char *function)
{
    if (profile->is_outline)
        return profile->lines &&
               !g_hash_table_contains(profile->by_own_line,
                                      intern_stack(&(struct frame){.function = function}, 1));
    FOR_EACH_VALUE (const struct line_cost, line, profile->lines)
        if (line->frames->frames[0].file && line->place->function == function)
            return true;
    return false;
}

static bool calls(const struct node *node, const char *function)
{
    FOR_EACH (const struct node, child, node->children)
        if (calls(child, function))
            return true;
    return node->function == function;
}

/* Against a function with no lines, its costliest line would be taken for the one that grew. */
static bool lines_are_comparable(const struct blame *blame, const struct profile *subject,
                                 struct profile *reference)
{
    const char *function = blame_culprit(blame, 0)->place->function;
    return !subject->lines == !reference->lines &&
           (!calls(profile_tree(reference, REAL_FUNCTIONS), function) ||
            has_source_lines(subject, function) == has_source_lines(reference, function));
}

static void blame_growth(struct explanation *explanation, struct profile *subject,
                         struct profile *reference, struct node *const aligned[2],
                         GHashTable *renames)
{
    g_autoptr(GHashTable) growth = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) above = g_hash_table_new(NULL, NULL);
    struct contrast *detailed =
        contrast_new(profile_tree(subject, WITH_INLINED), aligned[WITH_INLINED],
                     (const struct profile *[]){subject, reference});
    sum_growth(growth, above, detailed);
    contrast_free(detailed);
    struct alignment alignment = {profile_tree(subject, REAL_FUNCTIONS), aligned[REAL_FUNCTIONS],
                                  renames, growth};
    explanation->blame = blame_new(subject, reference, NULL, &alignment);
    if (explanation->blame && !lines_are_comparable(explanation->blame, subject, reference))
        g_clear_pointer(&explanation->blame, blame_free);
    if (!reference->is_outline)
        find_loop_and_spread(explanation, subject, reference, &alignment);
}

struct explanation *explain_growth(struct profile *subject, struct profile *reference,
                                   enum detail detail)
{
    if (!subject || !reference)
        return NULL;
    g_autoptr(GHashTable) renames = g_hash_table_new(NULL, NULL);
    struct node *aligned[2];
    for (enum detail each = REAL_FUNCTIONS; each <= WITH_INLINED; each++)
        aligned[each] = align_tree(profile_tree(subject, each), profile_tree(reference, each),
                                   reference->cost_factor / subject->cost_factor, renames);
    /* Inlined functions that only one side can see would all look new. */
    if (!subject->lines != !reference->lines)
        detail = REAL_FUNCTIONS;
    struct explanation *explanation = explain(subject, reference, aligned[detail], detail);
    if (may_be_chance(explanation, subject, reference))
        blame_nothing(explanation);
    /* The sampler may only have missed it before. */
    if (subject->sampled && explanation->change == CHANGE_NEW)
        explanation->change = CHANGE_DEARER;
    if (explanation->change != CHANGE_NONE)
        blame_growth(explanation, subject, reference, aligned, renames);
    node_free(aligned[REAL_FUNCTIONS]);
    node_free(aligned[WITH_INLINED]);
    return explanation;
}

static void sum_own_excess(GHashTable *sums, const struct contrast *contrast)
{
    *sum_for(sums, contrast->function) += contrast->subject.self - contrast->reference.self;
    FOR_EACH (const struct contrast, child, contrast->children)
        sum_own_excess(sums, child);
}

double profile_distance(struct profile *subject, struct profile *reference)
{
    g_autoptr(GHashTable) renames = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const struct node *tree = profile_tree(subject, REAL_FUNCTIONS);
    struct node *aligned = align_tree(tree, profile_tree(reference, REAL_FUNCTIONS),
                                      reference->cost_factor / subject->cost_factor, renames);
    struct contrast *both =
        contrast_new(tree, aligned, (const struct profile *[]){subject, reference});
    sum_own_excess(sums, both);
    contrast_free(both);
    node_free(aligned);
    double distance = 0;
    FOR_EACH_VALUE (const double, sum, sums)
        distance += round(fabs(*sum));
    return distance;
}

void explanation_free(struct explanation *explanation)
{
    if (!explanation)
        return;
    contrast_free(explanation->root);
    g_ptr_array_unref(explanation->path);
    blame_free(explanation->blame);
    blame_free(explanation->spread);
    g_free(explanation->unusual);
    g_free(explanation);
}
