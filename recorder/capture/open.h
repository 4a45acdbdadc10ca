/* SPDX-License-Identifier: MIT */
#ifndef PP_OPEN_H
#define PP_OPEN_H

#include <stdbool.h>

/* Opens the capture unless it is open; false if that is impossible. Takes the lock. */
bool pp_session_open(void);

#endif
