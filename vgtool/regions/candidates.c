/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "candidates.h"

#include "functions.h"
#include "recorder/store.h"

void pp_candidates_add_call(struct pp_function *called, uint64_t cost)
{
    struct pp_tool_function *function = pp_tool_function(called);
    if (cost > function->calls.max)
        function->worst_call = function->calls.count;
    pp_figures_add(&function->calls, cost);
}

void pp_candidates_forget(void)
{
    for (size_t i = 0; i < pp_all_functions.capacity; i++) {
        struct pp_tool_function *function = pp_map_at(&pp_all_functions, i);
        if (function)
            function->calls = (struct pp_figures){0};
    }
}

void pp_candidates_record(void)
{
    /* With fewer calls there is no typical one, and the loader's start-up has no deadline. */
    enum { MIN_CALLS = 5 };
    for (size_t i = 0; i < pp_all_functions.capacity; i++) {
        const struct pp_tool_function *function = pp_map_at(&pp_all_functions, i);
        if (!function || function->in_loader || function->calls.count < MIN_CALLS ||
            function->calls.max == pp_figures_min(&function->calls))
            continue;
        struct pp_candidate_record *record = pp_store_add(sizeof(*record), sizeof(*record));
        if (!record)
            return;
        record->function = function->base.code;
        record->worst_call = function->worst_call;
        record->per_call = function->calls;
        pp_store_publish(&record->section, PP_SECTION_CANDIDATE);
    }
}
