/* SPDX-License-Identifier: GPL-2.0-or-later */
/* With no region to measure: every function's calls, to suggest where to look. */
#ifndef PP_SURVEY_H
#define PP_SURVEY_H

#include "functions.h"

extern bool pp_surveying;

void pp_survey_add(struct pp_function *function, uint64_t raw_cost);
void pp_survey_forget(void);
void pp_survey_record(void);

#endif
