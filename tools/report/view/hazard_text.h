/* SPDX-License-Identifier: MIT */
/* Hazards as people and programs read them. Text is as in fmt.h. */
#ifndef REPORT_HAZARD_TEXT_H
#define REPORT_HAZARD_TEXT_H

#include "json_writer.h"
#include "tools/report/analysis/hazard_groups.h"

/* "allocates in 300 iterations (synth.cpp:52); locks in 1 (synth.cpp:58)", as far as that fits.
 * Empty if the capture saw none of any kind. */
const char *fmt_hazard_summary(const struct capture *capture, const struct region *region,
                               size_t columns);
/* What the capture could not see and why; empty if that is only what nobody asked for. */
const char *fmt_unseen_hazards(const struct capture *capture, bool with_denormals);
/* "synth.cpp:52, in Synth::process" */
const char *fmt_hazard_line(const struct hazard_group *group);
/* By line, with the source; at most `limit` names. */
void print_hazards(FILE *out, const GPtrArray *hazards, guint limit);
json_object *json_of_hazard(const struct hazard *hazard);

#endif
