/* SPDX-License-Identifier: MIT */
/* Talking to Valgrind, and getting under it. */
#ifndef PP_VG_BACKEND_H
#define PP_VG_BACKEND_H

#include "format/requests.h"
#include "lib/counters/backend.h"
#include "lib/host/mode.h"

/* Our tool counts nothing from a call into this section until its return. */
#define PP_ENTRY __attribute__((section("peakprof_api"), noinline, used))

/* Gives `fallback` where nothing answers. */
uintptr_t pp_vg_request_or(uintptr_t fallback, enum pp_request request, uintptr_t a, uintptr_t b,
                           uintptr_t c);
#define PP_VG_REQUEST(request, a, b, c)                                                            \
    pp_vg_request_or(0, request, (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c))

bool pp_vg_is_running(void);
/* LD_PRELOAD brings the library into Valgrind's launcher too. */
bool pp_vg_is_launcher(void);
/* From the constructor: whether the library was loaded before main(). */
bool pp_loaded_with_program(void);
/* PP_MODE_UNDECIDED unless this is our own tool. */
enum pp_mode pp_vg_greet_tool(void);
/* Restarts the program under our tool. Returns only to say why it cannot. */
const char *pp_vg_restart(char **arguments);

#endif
