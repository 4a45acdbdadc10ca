/* SPDX-License-Identifier: MIT */
/* Counting what could not be recorded, for the process and for each region. */
#ifndef PP_INCIDENTS_H
#define PP_INCIDENTS_H

#include "format/incident.h"

struct pp_region;

/* `region` may be NULL. Lock-free, and silent except at the first misuse of a kind. */
__attribute__((cold)) void pp_incident(enum pp_incident incident, const struct pp_region *region);

#endif
