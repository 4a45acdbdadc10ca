/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest's functions. */
#ifndef PP_FUNCTIONS_H
#define PP_FUNCTIONS_H

#include "engine/map.h"
#include "plan/plan.h"
#include "vgtool/core/stubs.h"
#include "vgtool/workers/workers.h"

/* What makes it a candidate. Times are values of `pp_calls_timed`. */
struct pp_calls_seen {
    struct pp_figures calls;
    uint64_t first_began;
    uint64_t last_ended;
    bool has_many_callers;
    /* Of its worst call: */
    bool only_releases; /* memory */
    uint64_t worst_call;
    uint64_t worst_began;
    uint64_t worst_ended;
    const struct pp_tool_function *caller;
};

struct pp_tool_function {
    struct pp_function base;
    uint32_t region; /* of one that --function names, from its first call on */
    char *region_name;
    const struct pp_plan *plan; /* with the next, how to read its tags; may be NULL */
    const struct pp_planned_function *planned;
    Addr entry; /* where it was last seen loaded */
    struct pp_calls_seen seen;
    bool loads_plugin;
    bool in_loader;
    enum pp_hand_over hand_over;
    bool lacks_beginning; /* of the function that its region is named for */
    bool is_chooser;      /* an ifunc: it returns the code that bears its name on this processor */
};

PP_INLINE struct pp_tool_function *pp_tool_function(struct pp_function *function)
{
    return (struct pp_tool_function *)function;
}

extern struct pp_map pp_called_functions; /* by address */
extern struct pp_map pp_all_functions;    /* by code */
/* By address: the function that starts there, or `pp_no_function`. */
extern struct pp_map pp_jump_targets;
extern struct pp_function pp_no_function;

struct pp_function *pp_function_describe(Addr entry);
struct pp_function *pp_jump_target_describe(Addr target);

PP_INLINE struct pp_function *pp_function_called(Addr entry)
{
    struct pp_function *function = pp_map_get(&pp_called_functions, entry);
    return PP_LIKELY(function) ? function : pp_function_describe(entry);
}

/* NULL unless a function starts at `target`. A compiler's .cold part is none. */
static inline struct pp_function *pp_function_jumped_to(Addr target)
{
    struct pp_function *function = pp_map_get(&pp_jump_targets, target);
    if (PP_UNLIKELY(!function))
        function = pp_jump_target_describe(target);
    return function == &pp_no_function ? NULL : function;
}

/* The same for a conditional jump. */
struct pp_function *pp_function_branched_to(Addr target);

void pp_functions_mark_api(Addr start, Addr end);
void pp_functions_unmap(Addr start, Addr end);

#endif
