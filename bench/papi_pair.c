/* SPDX-License-Identifier: MIT */
/* Our pair beside PAPI's own: papi_pair EVENT for two bare reads, and with no argument for the
 * high-level API, which takes its event from PAPI_EVENTS. */
#include <papi.h>
#include <peakprof.h>
#include <string.h>

#include "timing.h"

enum { BATCHES = 200, PASSES = 500 };

int main(int count, char **arguments)
{
    int set = PAPI_NULL;
    long long counts[2];
    if (count > 1 &&
        (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
         PAPI_add_named_event(set, arguments[1]) || PAPI_start(set)))
        return 1;
    peakprof_region *region = peakprof_region_get("pair");
    if (strcmp(peakprof_backend_name(), "papi") != 0)
        return 1;
    double pair = 0;
    double peer = 0;
    double grown[2] = {0, 0};
    int failed = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        double before = peak_memory_kb();
        TIME_BATCH(pair, PASSES, peakprof_region_begin(region); peakprof_region_end(region));
        double between = peak_memory_kb();
        if (count > 1)
            TIME_BATCH(peer, PASSES, failed |= PAPI_read(set, counts) | PAPI_read(set, counts));
        else
            TIME_BATCH(peer, PASSES,
                       failed |= PAPI_hl_region_begin("pair") | PAPI_hl_region_end("pair"));
        grown[0] += batch ? between - before : 0;
        grown[1] += batch ? peak_memory_kb() - between : 0;
    }
    print("pair", pair);
    print("peer", peer);
    print("grown_kb", grown[0]);
    print("peer_grown_kb", grown[1]);
    fflush(stdout);
    _Exit(failed != 0); /* the high-level API would now write every iteration out */
}
