/* SPDX-License-Identifier: MIT */
/* Preloaded in front of the real PAPI. FAULT=FUNCTION:FIRST:LAST:STATUS makes those calls of one
 * function, counted from 1, return that status. While FREEZE is 1 the first counter stands
 * still, and while LEAP is set it is 2^48 ahead. */
#include <dlfcn.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int fault(const char *function, int call)
{
    char name[32];
    int first;
    int last;
    int status;
    const char *plan = getenv("FAULT");
    return plan && sscanf(plan, "%31[^:]:%d:%d:%d", name, &first, &last, &status) == 4 &&
                   strcmp(name, function) == 0 && call >= first && call <= last
               ? status
               : 0;
}

#define REAL(name) ((__typeof__(PAPI_##name) *)dlsym(RTLD_NEXT, "PAPI_" #name))
/* NOLINTBEGIN(bugprone-macro-parentheses): both bring their own */
#define WRAP(name, parameters, arguments)                                                          \
    int PAPI_##name parameters                                                                     \
    {                                                                                              \
        static int calls;                                                                          \
        int status = fault(#name, ++calls);                                                        \
        return status ? status : REAL(name) arguments;                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(library_init, (int version), (version))
WRAP(thread_init, (unsigned long (*identify)(void)), (identify))
WRAP(register_thread, (void), ())
WRAP(event_name_to_code, (const char *name, int *code), (name, code))
WRAP(create_eventset, (int *set), (set))
WRAP(add_event, (int set, int code), (set, code))
WRAP(start, (int set), (set))

int PAPI_read(int set, long long *values)
{
    static int calls;
    static long long last;
    int status = fault("read", ++calls);
    if (status)
        return status;
    status = REAL(read)(set, values);
    const char *freeze = getenv("FREEZE");
    if (freeze && *freeze == '1')
        values[0] = last;
    if (getenv("LEAP"))
        values[0] += 1LL << 48;
    last = values[0];
    return status;
}
