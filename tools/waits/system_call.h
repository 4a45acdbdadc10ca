/* SPDX-License-Identifier: MIT */
/* What a system call's number and arguments say. */
#ifndef WAITS_SYSTEM_CALL_H
#define WAITS_SYSTEM_CALL_H

#include "code_map.h"
#include "task.h"

/* Static; NULL outside any. */
const char *system_call_name(const struct system_call *call);
/* The file that it is about, for g_free(); or NULL. */
char *system_call_file(const struct code_map *map, pid_t tid, const struct system_call *call);

#endif
