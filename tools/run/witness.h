/* SPDX-License-Identifier: MIT */
/* The witness is a second process in our process group, which nobody signals by name or pid. What
 * it receives went to the whole group, and so has reached the program. It also passes on the two
 * signals that we cannot catch: it stops the program when we are stopped, and kills it when we die.
 */
#ifndef PP_RUN_WITNESS_H
#define PP_RUN_WITNESS_H

#include <signal.h>
#include <stdbool.h>

struct testimony {
    unsigned received[NSIG]; /* since it was last asked */
    bool stopped_program;
};

struct witness {
    pid_t pid;
    int socket; /* readable when it has received something */
};

/* Every signal must be blocked. False if no process can be started. */
bool witness_start(struct witness *witness, pid_t program);
/* A witness that was killed has seen nothing, and its socket becomes -1. */
struct testimony witness_ask(struct witness *witness);
/* While we are stopped because the program is, the witness wakes us when the program goes on. */
void witness_expect_stop(const struct witness *witness);
void witness_end(struct witness *witness);

#endif
