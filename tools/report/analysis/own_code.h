/* SPDX-License-Identifier: MIT */
/* Which code the user can change: neither system headers nor installed libraries. */
#ifndef REPORT_OWN_CODE_H
#define REPORT_OWN_CODE_H

#include "tools/report/model/model.h"

/* Of a frame at `place`. False if it has no file. */
bool is_own_line(const struct frame *frame, const struct location *place);
/* For code with no line information, by its file and its name. */
bool may_be_own_function(const struct location *function);

#endif
