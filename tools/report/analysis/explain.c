/* SPDX-License-Identifier: MIT */
#include "explain.h"

#include <string.h>

/* The path goes on while one callee holds this much of the whole excess. */
static const double DOMINANT = 0.5;
/* Below a new or more frequent call the reason is known, and a step must not give up much. */
static const double NEARLY_ALL = 0.9;

struct weights {
    double subject;
    double reference;
    bool includes_subject; /* the reference is a region's tree, with the subject in it */
    double sample_cost;    /* of a sample in the reference, or 0 to go by its totals */
};

static struct path_cost cost_of(const struct node *node, bool in_samples)
{
    if (!node)
        return (struct path_cost){0};
    return (struct path_cost){.total = (double)(in_samples ? node->samples : node->total),
                              .calls = (double)node->calls};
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

static struct path_cost reference_cost(const struct node *subject, const struct node *reference,
                                       const struct weights *weights)
{
    bool in_samples = weights->sample_cost > 0;
    struct path_cost all = cost_of(reference, in_samples);
    struct path_cost own = cost_of(weights->includes_subject ? subject : NULL, in_samples);
    return (struct path_cost){.total = MAX(all.total - own.total, 0) * weights->reference *
                                       (in_samples ? weights->sample_cost : 1),
                              .calls = MAX(all.calls - own.calls, 0) * weights->reference};
}

static struct contrast *contrast_new(const struct node *subject, const struct node *reference,
                                     const struct weights *weights)
{
    struct contrast *contrast = g_new0(struct contrast, 1);
    contrast->function = subject ? subject->function : reference->function;
    contrast->subject = cost_of(subject, false);
    contrast->subject.total *= weights->subject;
    contrast->subject.calls *= weights->subject;
    contrast->reference = reference_cost(subject, reference, weights);
    GPtrArray *children = g_ptr_array_new_with_free_func((GDestroyNotify)contrast_free);
    contrast->children = children;
    if (subject) {
        FOR_EACH (const struct node, child, subject->children)
            g_ptr_array_add(children,
                            contrast_new(child, node_find(reference, child->function), weights));
    }
    if (reference) {
        FOR_EACH (const struct node, child, reference->children)
            if (!node_find(subject, child->function))
                g_ptr_array_add(children, contrast_new(NULL, child, weights));
    }
    g_ptr_array_sort(children, order_contrasts);
    double self = contrast->reference.total;
    FOR_EACH (const struct contrast, child, children)
        self -= child->reference.total;
    contrast->reference.self = MAX(self, 0);
    contrast->subject.self = subject ? (double)subject->self * weights->subject : 0;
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
    if (step->reference.total <= 0 && step->reference.calls <= 0)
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

static struct explanation *explain(const struct node *subject, const struct node *reference,
                                   const struct weights *weights)
{
    struct explanation *explanation = g_new0(struct explanation, 1);
    explanation->changed = explanation->root = contrast_new(subject, reference, weights);
    explanation->sampled = subject->samples > 0;
    explanation->path = g_ptr_array_new();
    if (reference && weights->reference > 0 && excess_of(explanation->root) >= 0.5)
        follow_excess(explanation);
    return explanation;
}

struct explanation *explain_peak(const struct region *region, const struct peak *peak)
{
    if (!peak->tree)
        return NULL;
    const struct node *all = region->tree;
    const struct pp_figures *figures = &region->summary.metrics[0].figures;
    struct weights weights = {.subject = 1, .includes_subject = !peak->warmup};
    uint64_t count = !all ? 0 : all->samples ? figures->count : all->calls;
    if (count > weights.includes_subject)
        weights.reference = 1 / (double)(count - weights.includes_subject);
    if (all && all->samples) {
        /* The others' cost is shared among the others' samples; with none, it has no paths. */
        double samples = (double)all->samples - (peak->warmup ? 0 : (double)peak->tree->samples);
        double cost = (double)all->total - (peak->warmup ? 0 : (double)peak->tree->total);
        weights.sample_cost = MAX(cost, 1) / MAX(samples, 1);
    }
    struct explanation *explanation = explain(peak->tree, all, &weights);
    /* Samples see only time on the CPU, so they cannot say where a wait was. */
    if (peak->mostly_away) {
        g_ptr_array_set_size(explanation->path, 0);
        explanation->changed = explanation->root;
        explanation->change = CHANGE_NONE;
        explanation->share = 0;
    }
    explanation->first_call =
        explanation->change != CHANGE_NONE && peak->iteration == 0 &&
        first_call_excess(explanation->root) >= DOMINANT * excess_of(explanation->root);
    return explanation;
}

struct explanation *explain_growth(const struct node *subject, uint64_t subject_count,
                                   const struct node *reference, uint64_t reference_count)
{
    if (!subject || !reference)
        return NULL;
    return explain(subject, reference,
                   &(struct weights){.subject = 1 / (double)MAX(subject_count, 1),
                                     .reference = 1 / (double)MAX(reference_count, 1)});
}

void explanation_free(struct explanation *explanation)
{
    if (!explanation)
        return;
    contrast_free(explanation->root);
    g_ptr_array_unref(explanation->path);
    g_free(explanation);
}
