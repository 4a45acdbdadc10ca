/* SPDX-License-Identifier: MIT */
/* Talking to Valgrind, and getting under it. */
#ifndef PP_VG_BACKEND_H
#define PP_VG_BACKEND_H

#include "backend.h"
#include "format/requests.h"

/* Our tool counts nothing from a call into this section until its return. */
#define PP_ENTRY __attribute__((section("peakprof_api"), noinline, used))

/* Gives `fallback` where nothing answers. */
uintptr_t pp_vg_request_or(uintptr_t fallback, enum pp_request request, uintptr_t a, uintptr_t b,
                           uintptr_t c);
#define PP_VG_REQUEST(request, a, b, c)                                                            \
    pp_vg_request_or(0, request, (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c))

bool pp_vg_is_running(void);
/* True under our own tool, which then records everything. */
bool pp_vg_greet_tool(void);
/* Restarts the program under our tool. Returns only to say why it cannot. */
const char *pp_vg_restart(char **arguments);

#endif
