/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "function_regions.h"

#include "engine/capture.h"
#include "function_patterns.h"
#include "iterations.h"
#include "recorder/open.h"
#include "vgtool/spins/spins.h"

/* A register does not say how wide its value is. Small negative ints are the common case. */
static void tag_register(struct pp_recorder *recorder, const char *key, size_t offset)
{
    uint64_t value = pp_running_register((PtrdiffT)offset);
    if (value >> 24 == 0xff)
        value |= ~(uint64_t)UINT32_MAX;
    pp_recorder_tag(recorder, key, PP_TAG_INT, &value);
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
    tag_register(recorder, "arg0", pp_argument_register(0));
    tag_register(recorder, "arg1", pp_argument_register(1));
    tag_register(recorder, "arg2", pp_argument_register(2));
    tag_register(recorder, "arg3", pp_argument_register(3));
    return true;
}

void pp_function_region_end(struct pp_guest_thread *thread, struct pp_function *called,
                            bool returned)
{
    (void)thread;
    const struct pp_tool_function *function = pp_tool_function(called);
    if (function->is_chooser) {
        if (returned)
            pp_function_make_region(
                pp_tool_function(pp_function_called(pp_running_register(PP_RESULT_REGISTER))),
                pp_span_of(function->region_name));
        return;
    }
    struct pp_recorder *recorder = pp_running_recorder(PP_BY_FUNCTION);
    if (!pp_recorder_match(recorder, function->region))
        return;
    if (returned)
        tag_register(recorder, "return", PP_RESULT_REGISTER);
    pp_iteration_end(recorder, 0, false);
}
