/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "survey.h"

#include "model.h"
#include "recorder/store.h"

bool pp_surveying;

void pp_survey_add(struct pp_function *function, uint64_t raw_cost)
{
    uint64_t cost = raw_cost / pp_model.primary_divisor;
    if (cost > function->calls.max)
        function->worst_call = function->calls.count;
    pp_figures_add(&function->calls, cost);
}

void pp_survey_forget(void)
{
    for (size_t i = 0; i < pp_all_functions.capacity; i++) {
        struct pp_function *function = pp_all_functions.entries[i].value;
        if (function)
            function->calls = (struct pp_figures){0};
    }
}

void pp_survey_record(void)
{
    /* With fewer calls there is no typical one, and the loader's start-up has no deadline. */
    enum { MIN_CALLS = 5 };
    for (size_t i = 0; i < pp_all_functions.capacity; i++) {
        const struct pp_function *function = pp_all_functions.entries[i].value;
        if (!function || function->in_loader || function->calls.count < MIN_CALLS ||
            function->calls.max == pp_figures_min(&function->calls))
            continue;
        struct pp_candidate_record *record = pp_store_add(sizeof(*record));
        if (!record)
            return;
        record->function = function->code;
        record->worst_call = function->worst_call;
        record->per_call = function->calls;
        pp_store_publish(&record->section, PP_SECTION_CANDIDATE);
    }
}
