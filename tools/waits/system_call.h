/* SPDX-License-Identifier: MIT */
/* What a system call's number and arguments say. */
#ifndef WAITS_SYSTEM_CALL_H
#define WAITS_SYSTEM_CALL_H

#include "code_map.h"
#include "task.h"

/* Static; NULL outside any. */
const char *system_call_name(const struct system_call *call);
/* Whether it works on a file, and so may sleep several times before it returns. */
bool system_call_may_sleep_again(const struct system_call *call);
/* The file that it is about, for g_free(); or NULL. */
char *system_call_file(const struct code_map *map, pid_t tid, const struct system_call *call);

#endif
