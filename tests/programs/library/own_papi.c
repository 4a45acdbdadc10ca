/* SPDX-License-Identifier: MIT */
/* A host that counts with PAPI itself, and shuts it down half-way. */
#include <papi.h>

#include "common.h"

int main(int count, char **words)
{
    int set = PAPI_NULL;
    long long counted = 0;
    CHECK(count == 2 && PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    CHECK(PAPI_create_eventset(&set) == PAPI_OK);
    CHECK(PAPI_add_named_event(set, words[1]) == PAPI_OK);
    iterate("step", 100000);
    CHECK(PAPI_start(set) == PAPI_OK);
    iterate("step", 100000);
    CHECK(PAPI_stop(set, &counted) == PAPI_OK && counted > 0);
    PAPI_shutdown();
    iterate("step", 100000);
}
