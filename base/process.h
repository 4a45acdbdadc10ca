/* SPDX-License-Identifier: MIT */
/* What the kernel says about the calling process. Safe in a signal handler. */
#ifndef PP_PROCESS_H
#define PP_PROCESS_H

#include "files.h"

uint64_t pp_pid(void);
uint32_t pp_thread_id(void);
/* In clock ticks from boot. */
uint64_t pp_process_started(void);
/* The same from another's /proc/PID/stat; 0 if it has ended. */
uint64_t pp_living_process_started(const char *stat_file);
void pp_nap_ms(unsigned ms);
uint64_t pp_wall_clock_ns(void);
void pp_machine_name(char *name, size_t size);
void pp_working_folder(char folder[PP_PATH_SIZE]);
/* How many seccomp filters bind the calling thread; at least 1 where the kernel does not count. */
unsigned pp_seccomp_filters(void);
/* The value of a field of /proc/thread-self/status, such as "CapEff:"; false if there is none. */
bool pp_thread_status(const char *field, unsigned base, uint64_t *value);
/* Never 0, and another at each call on any machine. It is no secret. */
uint64_t pp_unique_id(void);
/* Opens a file of /proc/self to read, even once the first thread has ended and taken it along. */
int pp_own_proc_open(const char *name);

#endif
