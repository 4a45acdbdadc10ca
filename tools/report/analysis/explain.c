/* SPDX-License-Identifier: MIT */
#include "explain.h"

#include <string.h>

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
                              (double)node->calls / (double)MAX(profile->iterations, 1)};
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

static struct explanation *explain(struct profile *subject, struct profile *reference,
                                   enum detail detail)
{
    bool has_reference = reference && reference->iterations;
    struct explanation *explanation = g_new0(struct explanation, 1);
    explanation->changed = explanation->root = contrast_new(
        profile_tree(subject, detail), has_reference ? profile_tree(reference, detail) : NULL,
        (const struct profile *[]){subject, reference});
    explanation->sampled = subject->sampled;
    explanation->samples = subject->sampled ? subject->sites->total : 0;
    explanation->path = g_ptr_array_new();
    if (has_reference && excess_of(explanation->root) >= 0.5)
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

static bool rests_on_too_few_samples(const struct explanation *explanation, double sample_cost)
{
    const GPtrArray *path = explanation->path;
    const struct contrast *last = path->len ? path->pdata[path->len - 1] : explanation->root;
    return !samples_show_excess(last->subject.total / sample_cost,
                                last->reference.total / sample_cost);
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
    const struct node *node = region->tree;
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

static void find_spread(struct explanation *explanation, struct profile *subject,
                        struct profile *reference)
{
    enum { MAX_TRIED = 12 };
    static const double MOST = 0.6;
    double excess = excess_of(explanation->root);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (struct contrast *at = explanation->root; at && excess_of(at) >= MOST * excess;
         at = at->children->len ? at->children->pdata[0] : NULL)
        g_ptr_array_add(path, at);
    for (guint i = path->len; i-- && path->len - i <= MAX_TRIED && !explanation->spread;) {
        const struct contrast *step = path->pdata[i];
        explanation->spread = blame_new(subject, reference, step->function);
        explanation->spread_share = MIN(excess_of(step) / excess, 1);
    }
}

struct explanation *explain_peak(const struct region *region, const struct peak *peak,
                                 enum detail detail)
{
    g_autoptr(Profile) profile = profile_of_peak(peak);
    if (!profile)
        return NULL;
    struct profile *typical = region_typical(region);
    struct explanation *explanation = explain(profile, typical, detail);
    /* Samples see only time on the CPU, so they cannot say where a wait was. */
    if (peak->mostly_away ||
        (profile->sampled && rests_on_too_few_samples(explanation, profile->cost_factor)))
        blame_nothing(explanation);
    if (explanation->change == CHANGE_NONE)
        return explanation;
    explanation->first_call = peak->iteration == 0 && first_call_excess(explanation->root) >=
                                                          DOMINANT * excess_of(explanation->root);
    explanation->iterations = region->summary.metrics[0].figures.count;
    explanation->ran_in = iterations_of_change(explanation, region);
    if (!(explanation->blame = blame_new(profile, typical, NULL)))
        return explanation;
    const struct frame *line = &blame_culprit(explanation->blame, 0)->line;
    explanation->line_ran_in = iterations_with(region, line->function, line->line);
    if (detail == WITH_INLINED && !blame_is_concentrated(explanation->blame))
        find_spread(explanation, profile, typical);
    return explanation;
}

struct explanation *explain_growth(struct profile *subject, struct profile *reference,
                                   enum detail detail)
{
    return subject && reference ? explain(subject, reference, detail) : NULL;
}

void explanation_free(struct explanation *explanation)
{
    if (!explanation)
        return;
    contrast_free(explanation->root);
    g_ptr_array_unref(explanation->path);
    blame_free(explanation->blame);
    blame_free(explanation->spread);
    g_free(explanation);
}
