/* SPDX-License-Identifier: MIT */
#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kept.h"
#include "marks.h"

enum { MAX_USUAL = 1 << 16 };

static uint64_t usual[MAX_USUAL];
static unsigned usual_count;
static bool usual_are_random;
static uint64_t runs;
static uint64_t told_cost;
static time_t told_at;

void pp_progress_note_usual(uint64_t cost, bool is_random)
{
    usual_are_random = is_random;
    if (usual_count < MAX_USUAL)
        usual[usual_count++] = cost;
}

unsigned pp_progress_usual_count(void)
{
    return usual_count;
}

void pp_progress_forget_usual(void)
{
    usual_count = 0;
}

static int order_costs(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static void tell(const char *lead, unsigned rank)
{
    qsort(usual, usual_count, sizeof(*usual), order_costs);
    uint64_t typical = usual_count ? usual[usual_count / 2] : 0;
    fprintf(stderr, "peakprof: %s %" PRIu64 " edges%s", lead, pp_kept_cost(rank),
            pp_marks_are_used() ? " in one iteration" : "");
    if (typical)
        fprintf(stderr, " = %.1fx the typical %s", (double)pp_kept_cost(rank) / (double)typical,
                usual_are_random ? "random input" : "input of the corpus");
    fprintf(stderr, ": %s\n", pp_kept_path(rank));
}

void pp_progress_tick(void)
{
    runs++;
    if (!pp_kept_count() || pp_kept_cost(0) == told_cost || time(NULL) == told_at)
        return;
    told_cost = pp_kept_cost(0);
    told_at = time(NULL);
    tell("record", 0);
}

void pp_progress_finish(void)
{
    if (!pp_kept_count()) {
        fputs("peakprof: no input has cost anything, so none is kept. Does one reach the region?\n",
              stderr);
        return;
    }
    for (unsigned rank = 0; rank < pp_kept_count(); rank++)
        tell(rank ? "another kind:" : "the costliest found:", rank);
    fprintf(stderr, "peakprof: that is a lower bound on the worst case, from %" PRIu64 " runs.\n",
            runs);
}
