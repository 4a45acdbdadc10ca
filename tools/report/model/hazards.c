/* SPDX-License-Identifier: MIT */
#include "hazards.h"

#include <string.h>

#include "order.h"

const char *const hazard_kind_names[] = {"allocation", "lock",     "syscall",
                                         "exception",  "denormal", NULL};

bool capture_sees(const struct capture *capture, enum pp_hazard_kind kind)
{
    return capture->abilities & (kind == PP_HAZARD_SYSCALL    ? PP_SEES_SYSTEM_CALLS
                                 : kind == PP_HAZARD_DENORMAL ? PP_SEES_DENORMALS
                                                              : PP_SEES_NAMED_CALLS);
}

static int order_places(const struct hazard *a, const struct hazard *b)
{
    int order = FIRST_OF(ORDER(a->kind, b->kind), strcmp(a->name, b->name));
    return order ? order : order_stacks(a->stack, b->stack);
}

static uint64_t address_of(const struct hazard *hazard)
{
    return hazard->trail->count ? hazard->trail->places[0]->address : 0;
}

static int order_copies(const void *first, const void *second)
{
    const struct hazard *a = *(struct hazard *const *)first;
    const struct hazard *b = *(struct hazard *const *)second;
    return FIRST_OF(order_places(a, b), ORDER(a->first_iteration, b->first_iteration),
                    ORDER(a->iterations, b->iterations), ORDER(address_of(a), address_of(b)));
}

static int order_by_weight(const void *first, const void *second)
{
    const struct hazard *a = *(struct hazard *const *)first;
    const struct hazard *b = *(struct hazard *const *)second;
    int order = FIRST_OF(ORDER(a->kind, b->kind), ORDER(b->iterations, a->iterations),
                         ORDER(b->count, a->count));
    return order ? order : order_places(a, b);
}

void hazards_fold(GPtrArray *hazards, uint64_t iterations)
{
    g_ptr_array_sort(hazards, order_copies);
    guint count = 0;
    struct hazard last = {0};
    for (guint i = 0; i < hazards->len; i++) {
        struct hazard *hazard = g_steal_pointer(&hazards->pdata[i]);
        struct hazard *into = count ? hazards->pdata[count - 1] : NULL;
        /* As the copies of a call in a loop that was unrolled do. */
        bool runs_with_last = iterations && hazard->first_iteration == last.first_iteration &&
                              hazard->iterations == last.iterations;
        last = *hazard;
        if (!into || order_places(into, hazard) != 0) {
            hazards->pdata[count++] = hazard;
            continue;
        }
        into->count += hazard->count;
        into->iterations += runs_with_last ? 0 : hazard->iterations;
        if (iterations)
            into->iterations = MIN(into->iterations, MAX(iterations, hazard->iterations));
        g_free(hazard);
    }
    g_ptr_array_set_size(hazards, (int)count);
    g_ptr_array_sort(hazards, order_by_weight);
}
