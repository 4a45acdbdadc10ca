/* SPDX-License-Identifier: MIT */
/* The names that a process gave to code that it generated. */
#ifndef REPORT_GENERATED_CODE_H
#define REPORT_GENERATED_CODE_H

#include "format/format.h"
#include "name_list.h"

/* From its perf map. NULL if it had none; also, with a `problem`, if the file there now may be
 * another process's. */
struct name_list *generated_names(const struct pp_process_record *process, bool running,
                                  const char **problem);

#endif
