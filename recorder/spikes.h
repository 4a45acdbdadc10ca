/* SPDX-License-Identifier: MIT */
/* The worst iteration of each different kind, and how often that kind occurred. The host tells
 * kinds apart by a signature. Memory comes when it is needed, so this is not for real time. */
#ifndef PP_SPIKES_H
#define PP_SPIKES_H

#include "ranked.h"

/* A further kind takes the place of the cheapest one, if it costs more. */
enum { PP_MAX_SPIKES = 16 };

struct pp_spikes {
    struct pp_ranked *kinds; /* each a list of one */
    uint32_t count;
};

/* Counts an iteration that has a signature. True if it is to be stored instead. */
bool pp_spikes_count(struct pp_spikes *spikes, const struct pp_detail *detail);
void pp_spikes_store(struct pp_spikes *spikes, struct pp_peak_record **spare,
                     const struct pp_detail *detail);
void pp_spikes_clear(struct pp_spikes *spikes);
/* As pp_ranked_fold. The caller holds the lock. */
void pp_spikes_fold(struct pp_spikes *into, uint32_t row, struct pp_spikes *from);

#endif
