/* SPDX-License-Identifier: MIT */
/* Which backend the library reads, and what the user is told of one that they cannot have. */
#ifndef PP_BACKEND_CHOICE_H
#define PP_BACKEND_CHOICE_H

#include "lib/counters/backend.h"
#include "settings/table.h"

/* NULL if nothing can be measured. `restart_problem` is why the restart under Valgrind failed, or
 * NULL if none was tried. Under the lock. */
const struct pp_backend *pp_backend_choose(enum pp_backend_choice choice,
                                           const char *restart_problem);
/* For the line at exit: why `auto` measured time; or empty. */
const char *pp_backend_exit_remark(void);

#endif
