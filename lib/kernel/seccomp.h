/* SPDX-License-Identifier: MIT */
/* A seccomp filter may kill the process for a system call, and cannot be asked whether it would. */
#ifndef PP_SECCOMP_H
#define PP_SECCOMP_H

/* Past any errno. */
enum { PP_SECCOMP_UNTRIED = -5000, PP_SECCOMP_KILLS = -5001 };

/* 0 if the calling thread may try perf_event_open, else one of the above. Under the lock. */
int pp_seccomp_judge_perf(void);

#endif
