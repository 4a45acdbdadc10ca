/* SPDX-License-Identifier: MIT */
#include "order.h"

#include <string.h>

#define ELEMENTS(type)                                                                             \
    const type *a = *(const type *const *)first, *b = *(const type *const *)second

int order_stacks(const struct stack *a, const struct stack *b)
{
    int order = ORDER(a->count, b->count);
    for (size_t i = 0; i < a->count && !order && a != b; i++) {
        const struct frame *x = &a->frames[i];
        const struct frame *y = &b->frames[i];
        order = FIRST_OF(strcmp(x->function, y->function), g_strcmp0(x->file, y->file),
                         ORDER(x->line, y->line));
    }
    return order;
}

static int order_tags(struct tags a, struct tags b)
{
    return a.size != b.size ? ORDER(a.size, b.size) : memcmp(a.bytes, b.bytes, a.size);
}

int order_warnings(const void *first, const void *second)
{
    ELEMENTS(struct warning);
    return strcmp(a->text, b->text);
}

int order_origins(const void *first, const void *second)
{
    ELEMENTS(struct origin);
    return FIRST_OF(ORDER(a->rank, b->rank), strcmp(a->host, b->host), ORDER(a->pid, b->pid),
                    ORDER(a->process_id, b->process_id), ORDER(a->run_id, b->run_id),
                    ORDER(a->epoch, b->epoch));
}

int order_regions(const void *first, const void *second)
{
    ELEMENTS(struct region);
    return FIRST_OF(strcmp(a->name, b->name), strcmp(a->test_case, b->test_case));
}

/* Where that region is, or belongs. */
static guint region_index(const struct capture *capture, const char *name, const char *test_case)
{
    guint index;
    sorted_find(capture->regions, &(struct region){.name = name, .test_case = test_case},
                order_regions, &index);
    return index;
}

struct region *capture_region(const struct capture *capture, const char *name)
{
    struct region *found = NULL;
    for (guint i = region_index(capture, name, "");
         i < capture->regions->len && !region_has_run(found); i++) {
        struct region *region = capture->regions->pdata[i];
        if (!g_str_equal(region->name, name))
            break;
        found = region;
    }
    return found;
}

struct region *capture_region_in(const struct capture *capture, const char *name,
                                 const char *test_case)
{
    guint index = region_index(capture, name, test_case);
    struct region *region = index < capture->regions->len ? capture->regions->pdata[index] : NULL;
    return region && region->name == name && region->test_case == test_case ? region : NULL;
}

int order_variants(const void *first, const void *second)
{
    const struct pp_variant *a = first;
    const struct pp_variant *b = second;
    return FIRST_OF(ORDER(b->worst, a->worst), ORDER(a->digest, b->digest));
}

int order_threads(const void *first, const void *second)
{
    ELEMENTS(struct thread);
    return FIRST_OF(ORDER(a->rank, b->rank), strcmp(a->name, b->name),
                    ORDER(a->ordinal, b->ordinal));
}

int order_peaks(const void *first, const void *second)
{
    ELEMENTS(struct peak);
    if (a->values[0] != b->values[0])
        return ORDER(b->values[0], a->values[0]);
    return FIRST_OF(ORDER(a->began, b->began), ORDER(a->origin.rank, b->origin.rank),
                    strcmp(a->origin.host, b->origin.host), ORDER(a->origin.pid, b->origin.pid),
                    strcmp(a->thread_name, b->thread_name), ORDER(a->iteration, b->iteration),
                    memcmp(a->values, b->values, sizeof(a->values)), order_tags(a->tags, b->tags),
                    order_stacks(a->stack, b->stack),
                    ORDER(a->origin.process_id, b->origin.process_id));
}

int order_busiest(const void *first, const void *second)
{
    ELEMENTS(struct peak);
    int order = ORDER(peak_time_on_cpu(b), peak_time_on_cpu(a));
    return order ? order : order_peaks(first, second);
}

int order_misses(const void *first, const void *second)
{
    ELEMENTS(struct peak);
    int order = pp_order_shares(b->values[b->budget_metric], b->budget, a->values[a->budget_metric],
                                a->budget);
    return order ? order : order_peaks(first, second);
}

int order_callers(const void *first, const void *second)
{
    ELEMENTS(struct caller);
    int order = ORDER(b->figures.max, a->figures.max);
    return order ? order : order_stacks(a->stack, b->stack);
}

int order_candidates(const void *first, const void *second)
{
    ELEMENTS(struct candidate);
    return FIRST_OF(ORDER(a->within != NULL, b->within != NULL),
                    ORDER(a->phase != PP_PHASE_RUNNING, b->phase != PP_PHASE_RUNNING),
                    ORDER(candidate_excess(b), candidate_excess(a)),
                    strcmp(a->function, b->function));
}

int order_logged(const void *first, const void *second, void *metric_count)
{
    ELEMENTS(struct logged);
    if (a->began != b->began)
        return ORDER(a->began, b->began);
    size_t size = *(const uint32_t *)metric_count * sizeof(a->values[0]);
    return FIRST_OF(ORDER(a->iteration, b->iteration), memcmp(a->values, b->values, size),
                    order_tags(a->tags, b->tags), ORDER(a->process, b->process));
}
