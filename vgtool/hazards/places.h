/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where hazards were met, and their records in the capture. */
#ifndef PP_HAZARD_PLACES_H
#define PP_HAZARD_PLACES_H

#include "names.h"
#include "recorder/recorder.h"

/* One hazard with one stack. Equal only if the pointers are, and never freed. */
struct pp_place {
    const struct pp_hazard_name *hazard;
    uint32_t frame_count;
    pp_code frames[];
};

/* Its count in one region. */
struct pp_tally_of_place {
    struct pp_hazard_record *record; /* or NULL */
    const struct pp_region *region;
    uint32_t index; /* among all tallies */
    bool is_unplaced;
    uint64_t last_event;
    uint64_t last_iteration;
};

/* Past the limit, the one with no frames. */
const struct pp_place *pp_place_of(const struct pp_hazard_name *hazard, const pp_code *frames,
                                   uint32_t count);
/* In the region of an open iteration. Valid until pp_places_forget(). */
struct pp_tally_of_place *pp_place_tally(const struct pp_place *place,
                                         const struct pp_iteration *iteration,
                                         uint32_t inner_frames);
/* In the child of a fork. */
void pp_places_forget(void);

#endif
