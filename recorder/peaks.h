/* SPDX-License-Identifier: MIT */
/* The iterations of a row that are kept whole, in one ranked list for each reason. */
#ifndef PP_PEAKS_H
#define PP_PEAKS_H

#include "misses.h"
#include "spikes.h"

/* One iteration that was asked for. */
struct pp_kept {
    struct pp_ranked list;
    struct pp_keep_setting *setting; /* NULL if the host asked */
    struct pp_kept *next;
};

struct pp_peaks {
    /* Of the next two, or lower. Narrow, so that a quick end has a small cost to square. */
    uint32_t least_threshold;
    struct pp_ranked costliest;
    struct pp_ranked busiest; /* by time on the CPU; has room only where ns is the primary metric */
    struct pp_ranked slowest; /* has room only where ns is a metric, and not the primary one */
    struct pp_kept *kept;     /* by iteration */
    struct pp_kept *next_kept;
    struct pp_spikes spikes;
    struct pp_misses misses;
    struct pp_peak_record *incoming; /* a slot on its way into a list, or NULL */
};

/* The caller holds the lock. */
bool pp_peaks_create(struct pp_peaks *peaks, const struct pp_region *region);
void pp_peaks_clear(struct pp_peaks *peaks);
/* After an offer that was cut short. Empties `spare` unless a list has it too. */
void pp_peaks_repair(struct pp_peaks *peaks, struct pp_peak_record *spare);
void pp_peaks_fold(struct pp_peaks *into, uint32_t row, struct pp_peaks *from);

/* Passes the requests for iterations before `first`; returns the next one's, or UINT64_MAX. */
uint64_t pp_peaks_advance(struct pp_peaks *peaks, uint64_t first);
/* The first iteration past all that were asked for. */
uint64_t pp_peaks_past_kept(const struct pp_peaks *peaks);
/* Whether any list would take it; only the recorder's part of `detail` is read. */
bool pp_peaks_want(const struct pp_peaks *peaks, const struct pp_row_record *row,
                   const struct pp_detail *detail);
/* Stores it in each list that it has earned. `keep` adds a list for it, under the lock. */
void pp_peaks_offer(struct pp_peaks *peaks, const struct pp_row_record *row,
                    struct pp_peak_record **spare, const struct pp_detail *detail, bool keep);
/* Stores it in the list that pp_misses_choose() gave. */
void pp_peaks_offer_by_budget(struct pp_peaks *peaks, struct pp_ranked *list,
                              struct pp_peak_record **spare, const struct pp_detail *detail);

#endif
