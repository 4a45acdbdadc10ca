/* SPDX-License-Identifier: MIT */
/* What the engine needs from its driver: the program that runs the guest and reports each call,
 * return and jump. The driver lets one thread at a time into the engine. */
#ifndef PP_DRIVER_H
#define PP_DRIVER_H

#include "format/format.h"

/* An address in the guest, whatever the host's word size. */
typedef uint64_t pp_address;

enum pp_function_flag {
    PP_FUNCTION_STUB = 1,   /* in a PLT: the real callee is not known yet */
    PP_FUNCTION_API = 2,    /* libpeakprof's, which costs nothing */
    PP_FUNCTION_REGION = 4, /* the driver hears of each call */
};

/* The driver makes one for each place in a file, wherever and however often that file is loaded,
 * and never frees it. */
struct pp_function {
    uint32_t flags;
    pp_code code;
};

struct pp_guest_thread;

struct pp_driver {
    bool times_every_call;
    bool counts_lines; /* see stretches.h */
    /* Raw counts in one unit of the primary metric. */
    uint64_t primary_divisor;
    /* Which of the inline counters counts instructions, and whether the other is in use. If so, the
     * driver updates its `raw` before it reports a call or a jump. */
    unsigned instruction_counter;
    bool has_secondary_counter;

    /* Never NULL. */
    struct pp_function *(*function_called)(pp_address entry);
    /* NULL unless a function starts there. */
    struct pp_function *(*function_jumped_to)(pp_address target);
    /* Never NULL. Asked only of a processor with no stack pointer. */
    struct pp_function *(*function_containing)(pp_address address);
    pp_code (*code_at)(pp_address address);
    /* The start of the function around an address, as far as it is known. Asked only for lines. */
    pp_code (*function_around)(pp_address address);
    /* Brings the thread's raw inline counters up to date. */
    void (*sync_counters)(struct pp_guest_thread *thread);
    /* The top frame is that of a PP_FUNCTION_REGION. `region_left` follows if this returns true. */
    bool (*region_entered)(struct pp_guest_thread *thread, struct pp_function *function);
    void (*region_left)(struct pp_guest_thread *thread, struct pp_function *function,
                        bool returned);
    /* For the top frame, if its call began while `times_every_call` was set. `began` is
     * `pp_calls_timed` of then. */
    void (*call_timed)(struct pp_guest_thread *thread, uint64_t cost, uint64_t began);
    /* These four may be NULL together. The frames from `boundary` up are about to be parked; what
     * the first returns comes back to the second when they have been pushed again, or else to the
     * third. The second gets NULL for a new fiber. */
    void *(*fiber_parked)(uint32_t boundary);
    void (*fiber_entered)(uint32_t boundary, void *parked);
    void (*fiber_lost)(void *parked);
    void (*fiber_left)(uint32_t boundary);
};

/* The driver fills it in before its first thread. */
extern struct pp_driver pp_driver;

/* How many such calls have begun, on all threads. */
extern uint64_t pp_calls_timed;

/* The driver defines these three, which never fail. Only pp_driver_allocate zeroes. */
void *pp_driver_allocate(size_t count, size_t size);
void *pp_driver_resize(void *memory, size_t size);
void pp_driver_free(void *memory); /* takes NULL too */

#define PP_NEW(type, count) ((type *)pp_driver_allocate(count, sizeof(type)))
#define PP_RESIZE(array, count)                                                                    \
    ((array) = pp_driver_resize(array, (count) * sizeof(__typeof__(*(array)))))

#endif
