/* SPDX-License-Identifier: MIT */
/* What a user gives to --tag: [KEY=][*]NAME, then any of ->MEMBER, .MEMBER and [N], then [:TYPE].
 */
#ifndef PLAN_EXPRESSION_H
#define PLAN_EXPRESSION_H

#include "plan/plan.h"
#include "tools/report/util/basics.h"

enum step_kind { STEP_MEMBER, STEP_INDEX, STEP_OFFSET };

struct step {
    enum step_kind kind;
    char *member;
    uint64_t number;
};

struct stated_type {
    const char *name;
    enum pp_value_kind kind;
    uint8_t bits;
};

struct tag_expression {
    char *text;
    char *key;
    char *name;
    GArray *steps;
    const struct stated_type *type; /* or NULL */
};

/* Never freed. NULL with an `error` if it is no expression. */
struct tag_expression *tag_expression_parse(const char *text, GError **error);

#endif
