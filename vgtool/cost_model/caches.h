/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PEAKPROF_CACHE: three LRU caches and a branch predictor, shared by all threads. */
#ifndef PP_CACHES_H
#define PP_CACHES_H

#include "vgtool/core/core.h"

struct pp_cache {
    uint64_t *tags; /* each set's lines, the most recent first; NULL if there is no such cache */
    uint64_t set_mask;
    unsigned line_bits;
    unsigned ways;
};

struct pp_caches {
    bool simulated;
    bool cold;
    struct pp_cache i1;
    struct pp_cache d1;
    struct pp_cache ll;
};

extern struct pp_caches pp_caches;

/* Reads `1`, `cold` and NAME=VALUE, separated by commas. False after a message. */
bool pp_caches_configure(const char *setting);
/* Takes the geometry from the model. False after a message. */
bool pp_caches_start(void);
void pp_caches_begin_iteration(void);

PP_INLINE uint64_t *pp_cache_set(const struct pp_cache *cache, uint64_t line)
{
    return cache->tags + (line & cache->set_mask) * cache->ways;
}

enum { PP_ACCESS_SIZE_BITS = 8 };

/* Generated code calls these. The stretch takes the price of a miss; an `access` has it above its
 * size. */
void pp_on_fetch(Addr address, UWord access);
void pp_on_access(Addr address, UWord access);
void pp_on_branch(Addr address, UWord taken);
void pp_on_branch_of_line(Addr address, UWord taken, UWord stretch);
void pp_on_indirect_branch(Addr address, Addr target, UWord stretch);

#endif
