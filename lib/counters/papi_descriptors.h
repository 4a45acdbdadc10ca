/* SPDX-License-Identifier: MIT */
/* PAPI opens its descriptors without close-on-exec, and does not tell which they are. They are
 * those for the kernel's counters that appear between these two calls. */
#ifndef PP_PAPI_DESCRIPTORS_H
#define PP_PAPI_DESCRIPTORS_H

#include "base/compiler.h"

struct pp_host_descriptors {
    uint64_t bits[16];
    int highest; /* of those that the bits do not reach */
};

void pp_papi_descriptors_before(struct pp_host_descriptors *hosts);
void pp_papi_descriptors_after(struct pp_host_descriptors *hosts);

#endif
