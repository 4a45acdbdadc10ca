/* SPDX-License-Identifier: MIT */
#include "session.h"

struct pp_session pp_session = {.ns_metric = -1};

void pp_session_add_metric(const char *name)
{
    if (pp_equals(pp_span_of(name), "ns"))
        pp_session.ns_metric = (int)pp_session.metric_count;
    PP_COPY(pp_session.metrics[pp_session.metric_count].name, name);
    pp_session.metric_count++;
}

int pp_session_find_metric(struct pp_span name)
{
    for (uint32_t i = 0; i < pp_session.metric_count; i++)
        if (pp_is_word(name, pp_session.metrics[i].name))
            return (int)i;
    return -1;
}
