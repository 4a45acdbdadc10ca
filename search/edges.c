/* SPDX-License-Identifier: MIT */
/* The target's own threads race here, which may lose hits but stays within the arrays. */
#include "edges.h"

#include <stddef.h>
#include <string.h>

#include "wrap.h"

/* libc has no guards, so the functions that loop over bytes get an edge each. */
enum { MEMCPY = 1, MEMMOVE, MEMSET, MEMCHR, STRLEN, FIRST_GUARDED, BYTES_FOR_A_HIT = 32 };

struct pp_run pp_run;
bool pp_edges_count;

static uint32_t guard_count;
static uint32_t hits[PP_MAX_EDGES];
static uint32_t touched[PP_MAX_EDGES];
static uint32_t touched_count;

static inline void add_hits(uint32_t edge, uint32_t count)
{
    if (!pp_edges_count)
        return;
    if (!hits[edge])
        touched[touched_count++ % PP_MAX_EDGES] = edge;
    hits[edge] += count;
}

PP_WRAP(void, __sanitizer_cov_trace_pc_guard_init, (uint32_t * guard, const uint32_t *end))
{
    for (; guard < end && !*guard; guard++)
        *guard = FIRST_GUARDED + guard_count++ % (PP_MAX_EDGES - FIRST_GUARDED);
}

PP_WRAP(void, __sanitizer_cov_trace_pc_guard, (const uint32_t *guard))
{
    add_hits(*guard, 1);
}

static void add_bytes(uint32_t edge, size_t size)
{
    add_hits(edge, (uint32_t)(1 + size / BYTES_FOR_A_HIT));
}

PP_WRAP(void *, memcpy, (void *into, const void *from, size_t size))
{
    add_bytes(MEMCPY, size);
    return PP_REAL(memcpy)(into, from, size);
}

PP_WRAP(void *, memmove, (void *into, const void *from, size_t size))
{
    add_bytes(MEMMOVE, size);
    return PP_REAL(memmove)(into, from, size);
}

PP_WRAP(void *, memset, (void *into, int byte, size_t size))
{
    add_bytes(MEMSET, size);
    return PP_REAL(memset)(into, byte, size);
}

PP_WRAP(void *, memchr, (const void *bytes, int byte, size_t size))
{
    char *found = PP_REAL(memchr)(bytes, byte, size);
    add_bytes(MEMCHR, found ? (size_t)(found - (const char *)bytes) : size);
    return found;
}

PP_WRAP(size_t, strlen, (const char *text))
{
    size_t length = PP_REAL(strlen)(text);
    add_bytes(STRLEN, length);
    return length;
}

bool pp_edges_exist(void)
{
    return guard_count > 0;
}

static void add_to_run(uint32_t count)
{
    uint64_t cost = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t edge = touched[i];
        cost += hits[edge];
        if (!pp_run.most_hits[edge] && pp_run.edge_count < PP_MAX_EDGES)
            pp_run.edges[pp_run.edge_count++] = edge;
        if (hits[edge] > pp_run.most_hits[edge])
            pp_run.most_hits[edge] = hits[edge];
    }
    if (cost <= pp_run.cost)
        return;
    pp_run.cost = cost;
    pp_run.shape = (struct pp_shape){0};
    for (uint32_t i = 0; i < count; i++)
        pp_run.shape.hits[touched[i] % PP_SHAPE_SIZE] += hits[touched[i]];
}

void pp_edges_close(bool is_kept)
{
    uint32_t count = touched_count < PP_MAX_EDGES ? touched_count : PP_MAX_EDGES;
    pp_edges_count = false;
    if (is_kept)
        add_to_run(count);
    for (uint32_t i = 0; i < count; i++)
        hits[touched[i]] = 0;
    touched_count = 0;
}

void pp_run_clear(void)
{
    for (uint32_t i = 0; i < pp_run.edge_count; i++)
        pp_run.most_hits[pp_run.edges[i]] = 0;
    pp_run.edge_count = 0;
    pp_run.cost = 0;
}
