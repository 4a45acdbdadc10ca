/* SPDX-License-Identifier: MIT */
/* papi_event NAME: prints why PAPI cannot count that event here, or nothing if it can. */
#include <papi.h>
#include <stdio.h>

static int count(const char *event)
{
    int set = PAPI_NULL;
    long long counted;
    int status = PAPI_library_init(PAPI_VER_CURRENT);
    if (status != PAPI_VER_CURRENT)
        return status;
    status = PAPI_create_eventset(&set);
    if (status == PAPI_OK)
        status = PAPI_add_named_event(set, event);
    if (status == PAPI_OK)
        status = PAPI_start(set);
    return status == PAPI_OK ? PAPI_stop(set, &counted) : status;
}

int main(int words_given, char **words)
{
    if (words_given != 2)
        return 2;
    int status = count(words[1]);
    if (status != PAPI_OK)
        printf("PAPI cannot count %s: %s", words[1], PAPI_strerror(status));
    return 0;
}
