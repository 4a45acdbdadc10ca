/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Times here count the calls that have begun, on all threads. */
#include "candidates.h"

#include "functions.h"
#include "recorder/capture/store.h"
#include "vgtool/hazards/names.h"

/* With fewer calls there is no typical one. */
enum { MIN_CALLS = 5, LONGEST_CHAIN = 512 };

static uint64_t last_allocation;
static uint64_t last_release;
static uint64_t last_plugin;

static struct pp_tool_function *caller_of_top(const struct pp_guest_thread *thread)
{
    struct pp_function *caller = thread->top[-1].function;
    return caller ? pp_tool_function(caller) : NULL;
}

void pp_candidates_add_call(struct pp_guest_thread *thread, uint64_t cost, uint64_t began)
{
    struct pp_tool_function *function = pp_tool_function(thread->top->function);
    struct pp_calls_seen *seen = &function->seen;
    const struct pp_hazard_name *hazard = pp_hazard_of(&function->base);
    if (hazard && hazard->kind == PP_HAZARD_ALLOCATION)
        *(hazard->traits & PP_HARMLESS_WITH_NULL ? &last_release : &last_allocation) = began;
    if (function->loads_plugin)
        last_plugin = began;
    seen->has_many_callers |= seen->calls.count && seen->caller != caller_of_top(thread);
    seen->first_began = seen->calls.count ? PP_MIN(seen->first_began, began) : began;
    seen->last_ended = pp_calls_timed;
    if (cost > seen->calls.max || !seen->calls.count) {
        seen->worst_call = seen->calls.count;
        seen->worst_began = began;
        seen->worst_ended = pp_calls_timed;
        seen->caller = caller_of_top(thread);
        seen->only_releases = last_release >= began && last_allocation < began;
    }
    pp_figures_add(&seen->calls, cost);
}

void pp_candidates_forget(void)
{
    for (size_t i = 0; i < pp_all_functions.capacity; i++) {
        struct pp_tool_function *function = pp_map_at(&pp_all_functions, i);
        if (function)
            function->seen = (struct pp_calls_seen){0};
    }
}

/* If it is the body of an outermost loop, the work that every pass of that does; else 0. */
static uint64_t steady_work(const struct pp_tool_function *function)
{
    if (!function || function->in_loader || function->seen.calls.count < MIN_CALLS ||
        function->seen.has_many_callers || function->seen.only_releases)
        return 0;
    const struct pp_tool_function *outer = function->seen.caller;
    for (int i = 0; outer && i < LONGEST_CHAIN; i++, outer = outer->seen.caller)
        if (outer->seen.calls.count >= MIN_CALLS)
            return 0;
    return function->seen.calls.count * pp_figures_min(&function->seen.calls);
}

static uint64_t most_work_from(uint64_t time)
{
    uint64_t most = 0;
    for (size_t i = 0; i < pp_all_functions.capacity; i++) {
        const struct pp_tool_function *function = pp_map_at(&pp_all_functions, i);
        if (function && function->seen.last_ended >= time)
            most = PP_MAX(most, steady_work(function));
    }
    return most;
}

struct span {
    uint64_t began;
    uint64_t ended;
};

/* That of the loops with the most steady work. A host of plug-ins may do more to find them. */
static struct span find_main_loops(void)
{
    enum { PLUGINS_SHARE = 100, PEERS_SHARE = 10 };
    uint64_t from =
        most_work_from(last_plugin) > most_work_from(0) / PLUGINS_SHARE ? last_plugin : 0;
    uint64_t enough = most_work_from(from) / PEERS_SHARE;
    struct span span = {UINT64_MAX, 0};
    for (size_t i = 0; i < pp_all_functions.capacity; i++) {
        const struct pp_tool_function *function = pp_map_at(&pp_all_functions, i);
        if (steady_work(function) > enough && function->seen.last_ended >= from)
            span = (struct span){PP_MIN(span.began, function->seen.first_began),
                                 PP_MAX(span.ended, function->seen.last_ended)};
    }
    return span.ended ? span : (struct span){0, UINT64_MAX};
}

static bool is_candidate(const struct pp_tool_function *function)
{
    /* The loader's start-up has no deadline. */
    return function && !function->in_loader && function->seen.calls.count >= MIN_CALLS &&
           function->seen.calls.max != pp_figures_min(&function->seen.calls);
}

static uint64_t excess_of(const struct pp_tool_function *function)
{
    const struct pp_figures *calls = &function->seen.calls;
    return calls->max - (calls->sum - calls->max) / (calls->count - 1);
}

/* The outermost candidate whose worst call is so mostly for this one's; or NULL. */
static const struct pp_tool_function *head_of_chain(const struct pp_tool_function *function)
{
    const struct pp_tool_function *head = NULL;
    const struct pp_tool_function *inner = function;
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        const struct pp_tool_function *outer = inner->seen.caller;
        if (!outer || outer->seen.worst_began >= inner->seen.worst_began ||
            outer->seen.worst_ended < inner->seen.worst_ended)
            break;
        if (is_candidate(outer) && excess_of(head ? head : function) < excess_of(outer) / 2)
            break;
        head = is_candidate(outer) ? outer : head;
        inner = outer;
    }
    return head;
}

void pp_candidates_record(void)
{
    struct span main_loops = find_main_loops();
    for (size_t i = 0; i < pp_all_functions.capacity; i++) {
        const struct pp_tool_function *function = pp_map_at(&pp_all_functions, i);
        if (!is_candidate(function))
            continue;
        struct pp_candidate_record *record = pp_store_add(sizeof(*record), sizeof(*record));
        if (!record)
            return;
        const struct pp_calls_seen *seen = &function->seen;
        const struct pp_tool_function *head = head_of_chain(function);
        record->function = function->base.code;
        record->worst_call = seen->worst_call;
        record->per_call = seen->calls;
        record->within = head ? head->base.code : 0;
        /* What follows the loops may as well be the program's real work, unless it only frees. */
        record->phase = seen->worst_ended < main_loops.began ? PP_PHASE_START_UP
                        : seen->worst_began > main_loops.ended && seen->only_releases
                            ? PP_PHASE_CLEAN_UP
                            : PP_PHASE_RUNNING;
        pp_store_publish(&record->section, PP_SECTION_CANDIDATE);
    }
}
