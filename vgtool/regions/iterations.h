/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Iterations of the running thread, with their trees. */
#ifndef PP_ITERATIONS_H
#define PP_ITERATIONS_H

#include "format/requests.h"
#include "vgtool/core/threads.h"

/* Opens one, with no start and no track yet; NULL if the region cannot be measured. */
struct pp_iteration *pp_iteration_open(struct pp_recorder *recorder, uint32_t region,
                                       uint32_t caller);
/* Opens one that starts now, in the function of frame `frame`. */
struct pp_iteration *pp_iteration_begin(struct pp_recorder *recorder, uint32_t region,
                                        uint32_t frame, uint32_t caller);

/* Records and closes the recorder's top iteration. Its stack leads to frame `frame`, or for 0 is
 * that of its begin. `keep` keeps it whole whatever its cost. */
struct pp_ending pp_iteration_end(struct pp_recorder *recorder, uint32_t frame, bool keep);
/* The running thread's open iterations are not exact; or, with none open, the one that ended last.
 */
void pp_iterations_doubt(enum pp_incident doubt);
void pp_iterations_doubt_last(enum pp_incident doubt);
/* No iteration that ends from now on is, on any thread. */
void pp_iterations_doubt_for_good(enum pp_incident doubt);

/* The steps of a begin and an end, which the visits of jobs take too. */
void pp_iteration_start(struct pp_iteration *iteration, uint32_t frame);
/* Finishes its track. False if it had to be dropped. */
bool pp_iteration_stop(struct pp_recorder *recorder, struct pp_iteration *iteration, bool keep,
                       uint64_t *values);
struct pp_ending pp_iteration_record(struct pp_recorder *recorder, uint32_t frame, bool keep,
                                     const uint64_t *values);

#endif
