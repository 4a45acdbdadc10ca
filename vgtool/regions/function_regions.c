/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "function_regions.h"

#include <pub_tool_vkiscnums.h>

#include "engine/calling_rules.h"
#include "engine/capture.h"
#include "function_patterns.h"
#include "iterations.h"
#include "plan/call_tags.h"
#include "recorder/capture/open.h"
#include "vgtool/core/images.h"
#include "vgtool/spins/spins.h"

static size_t register_of(uint64_t word)
{
    if (word == PP_WORD_RAX)
        return PP_RESULT_REGISTER;
    if (word >= PP_WORD_X6)
        return pp_argument_register(word - PP_WORD_X6 + PP_WORD_RAX);
    return word < PP_WORD_XMM0 ? pp_argument_register(word)
                               : PP_VECTOR_REGISTER(word - PP_WORD_XMM0);
}

static uint64_t word_of(const struct pp_call_state *call, uint64_t word)
{
    uint64_t value = 0;
    uint64_t address = call->sp + (word - PP_WORD_STACK) * sizeof(value);
    if (word < PP_WORD_STACK)
        return pp_running_register((PtrdiffT)register_of(word));
    if (VG_(am_is_valid_for_client)(address, sizeof(value), VKI_PROT_READ))
        value = *(const uint64_t *)address;
    return value;
}

static void tag_default(struct pp_recorder *recorder, const struct pp_tool_function *function,
                        unsigned which, const struct pp_call_state *call)
{
    struct pp_recipe recipe =
        function->planned ? function->planned->defaults[which] : pp_register_recipe(which);
    if (recipe.kind != PP_VALUE_NONE)
        pp_tag_default(recorder, function->plan, &recipe, which,
                       recipe.source == PP_FROM_WORD ? word_of(call, recipe.start) : 0);
}

static void find_plan(struct pp_tool_function *function)
{
    uint64_t bias;
    const struct pp_plan *plan = pp_plan_of_image(function->entry, &bias);
    const struct pp_planned_function *planned =
        plan ? pp_plan_find(plan, function->entry - bias) : NULL;
    if (planned) {
        function->plan = plan;
        function->planned = planned;
    }
}

/* The code that a chooser returns has that one's name, and its tags. */
static void note_choice(struct pp_tool_function *chooser)
{
    struct pp_tool_function *chosen =
        pp_tool_function(pp_function_called(pp_running_register(PP_RESULT_REGISTER)));
    if (chosen->base.flags)
        return;
    pp_function_make_region(chosen, pp_span_of(chooser->region_name));
    find_plan(chooser);
    chosen->plan = chooser->plan;
    chosen->planned = chooser->planned;
}

bool pp_function_region_begin(struct pp_guest_thread *thread, struct pp_function *called)
{
    struct pp_tool_function *function = pp_tool_function(called);
    if (function->is_chooser)
        return true;
    /* peakprof's own calls to it are none of the program's. */
    if (thread->api_frame)
        return false;
    if (function->region_name) {
        function->region = pp_region_index(function->region_name);
        VG_(free)(function->region_name);
        function->region_name = NULL;
        find_plan(function);
    }
    struct pp_recorder *recorder = pp_running_recorder(PP_BY_FUNCTION);
    PP_FOR_EACH_OPEN (open, recorder)
        if (open->region == function->region)
            return false;
    if (function->region == PP_NO_REGION || (!pp_session.process && !pp_session_open()))
        return false;
    pp_spin_end();
    pp_iteration_begin(recorder, function->region, thread->depth,
                       pp_shadow_stack_id(thread, thread->depth, called->code));
    if (function->lacks_beginning && recorder->top->outer &&
        recorder->top->region == function->region)
        pp_incident(PP_INLINED_CALLS, recorder->top->row->region);
    /* A plan takes the stack's first word for the return address, also where a call pushes none. */
    struct pp_call_state call = {word_of, pp_guest_read,
                                 thread->top->sp + PP_RETURN_POPS - sizeof(uint64_t),
                                 function->entry - PP_CODE_ADDRESS(called->code)};
    for (unsigned i = 0; i < PP_ARGUMENT_TAGS; i++)
        tag_default(recorder, function, i, &call);
    if (function->planned)
        pp_tag_call(recorder, function->plan, function->planned, &call);
    return true;
}

void pp_function_region_end(struct pp_guest_thread *thread, struct pp_function *called,
                            bool returned)
{
    (void)thread;
    struct pp_tool_function *function = pp_tool_function(called);
    if (function->is_chooser) {
        if (returned)
            note_choice(function);
        return;
    }
    struct pp_recorder *recorder = pp_running_recorder(PP_BY_FUNCTION);
    if (!pp_recorder_match(recorder, function->region))
        return;
    if (returned)
        tag_default(recorder, function, PP_RESULT_TAG, &(struct pp_call_state){0});
    /* The tags of the calls around it are not its own. */
    recorder->tags.hidden = recorder->top->tag_scope;
    pp_iteration_end(recorder, 0, false);
}
