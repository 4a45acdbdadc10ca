/* SPDX-License-Identifier: MIT */
/* The life of the process around the library: start, fork and exit. */
#ifndef PP_STARTUP_H
#define PP_STARTUP_H

#include "lib/host/mode.h"

enum { PP_PARENTS_CAPTURE, PP_OWN_CAPTURE, PP_LEAVING_PARENT };
/* Points to one of those. */
extern PP_HIDDEN volatile uint64_t *pp_fork_mark;

enum pp_mode pp_library_start(void);
/* On this thread. */
bool pp_library_is_starting(void);
void pp_library_notice_fork(void);
/* The library's destructor calls this, unless someone has promised to do so later. */
void pp_library_finish(void);
void pp_library_postpone_finish(void);

PP_INLINE enum pp_mode pp_library_mode(void)
{
    if (PP_UNLIKELY(PP_ACQUIRE(*PP_ACQUIRE(pp_fork_mark)) != PP_OWN_CAPTURE))
        pp_library_notice_fork();
    int mode = PP_ACQUIRE(pp_mode);
    return PP_UNLIKELY(mode == PP_MODE_UNDECIDED) ? pp_library_start() : (enum pp_mode)mode;
}

#endif
