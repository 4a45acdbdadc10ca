/* SPDX-License-Identifier: MIT */
/* A made-up guest that drives the engine as the processor PP_GUEST_ARCH would. Functions and the
 * places in them are small numbers, and only guest_work costs anything. */
#ifndef PP_ENGINE_GUEST_H
#define PP_ENGINE_GUEST_H

#include "engine/calling_rules.h"
#include "engine/region_tree.h"

enum { GUEST_FUNCTIONS = 1024, GUEST_DEPTH = 1024 };

/* The real state of one stack. */
struct guest_stack {
    unsigned depth;
    struct guest_frame {
        unsigned function;
        pp_address resume;
        pp_address sp; /* at the call that made it */
    } frames[GUEST_DEPTH];
};

struct guest {
    struct pp_guest_thread thread;
    struct pp_tree tree;
    struct pp_track *track;
    struct guest_stack *stack;
    uint64_t clock;
    /* Bytes of stack that a function takes. */
    unsigned frame_size;
    struct pp_function functions[GUEST_FUNCTIONS];
    unsigned regions_returned;
    unsigned regions_abandoned;
};

extern struct guest guest;

/* For cmocka. The guest starts in function 0. */
int guest_set_up(void **state);
int guest_tear_down(void **state);

pp_address guest_address(unsigned function, unsigned place);
/* What a node has for a call at that place. */
pp_code guest_call_site(unsigned function, unsigned place);

void guest_begin(void);
void guest_end(void);
void guest_work(uint64_t cost);
void guest_call(unsigned function, unsigned place);
void guest_tail_call(unsigned function, unsigned place);
void guest_return(void);
/* Calls `function`, works and returns. */
void guest_leaf(unsigned function, unsigned place, uint64_t cost);
/* Lands in the function at `depth` of the stack. */
void guest_longjmp(unsigned depth);
void guest_signal(unsigned handler, unsigned place);
/* The handler returns, and the guest goes on at `place` in the top function of `stack`. */
void guest_signal_return(struct guest_stack *stack, unsigned place);
/* A stack whose function has not started yet. */
struct guest_stack *guest_new_stack(unsigned function);
/* Calls `switcher` at `place`, which goes on with `stack` as swapcontext does. */
void guest_switch(struct guest_stack *stack, unsigned switcher, unsigned place);

struct guest_node {
    struct pp_tree_node record;
    pp_code call_site;
};

const struct guest_node *guest_node(uint32_t index);

#endif
