/* SPDX-License-Identifier: MIT */
/* PAPI, loaded only when it is wanted. One thread at a time calls these. */
#ifndef PP_PAPI_LIBRARY_H
#define PP_PAPI_LIBRARY_H

#include <papi.h>
#include <stdbool.h>

#define PP_PAPI_FUNCTIONS(X)                                                                       \
    X(library_init)                                                                                \
    X(thread_init)                                                                                 \
    X(register_thread)                                                                             \
    X(unregister_thread)                                                                           \
    X(event_name_to_code)                                                                          \
    X(get_event_component)                                                                         \
    X(get_event_info)                                                                              \
    X(get_component_info)                                                                          \
    X(create_eventset)                                                                             \
    X(add_event)                                                                                   \
    X(start)                                                                                       \
    X(read)                                                                                        \
    X(stop)                                                                                        \
    X(cleanup_eventset)                                                                            \
    X(destroy_eventset)                                                                            \
    X(strerror)

struct pp_papi {
#define PP_PAPI_MEMBER(name) __typeof__(PAPI_##name) *(name);
    PP_PAPI_FUNCTIONS(PP_PAPI_MEMBER)
    bool read_is_uncancellable; /* for the perf_event component */
};

extern struct pp_papi pp_papi;

/* Returns NULL, or the loader's complaint. */
const char *pp_papi_load(void);
/* A status that PAPI does not have. */
enum { PP_PAPI_STALE_THREAD = -1000 };

/* Before a thread's first call to PAPI; returns a PAPI status. */
int pp_papi_enter_thread(void);

#endif
