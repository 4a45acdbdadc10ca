/* SPDX-License-Identifier: MIT */
/* What a job has gathered from its visits so far. One thread at a time writes it. */
#ifndef PP_GATHERED_H
#define PP_GATHERED_H

#include "blob.h"
#include "recorder/recorder.h"

/* All zeros before the first visit. */
struct pp_gathered {
    uint64_t values[PP_MAX_METRICS];
    struct pp_visits visits;
    struct pp_blob tags;
    struct pp_blob parts;
    uint32_t omitted_parts;
    /* The host's. */
    struct pp_blob samples;
    struct pp_evidence evidence;
    void *attachment;
};

/* Adds a visit that is still on the thread, and that ended at `now`. */
void pp_gather_visit(struct pp_gathered *into, struct pp_recorder *recorder,
                     const struct pp_iteration *visit, const uint64_t *values, uint64_t now);
/* Adds all but the host's share. */
void pp_gather_note(struct pp_gathered *into, struct pp_recorder *recorder,
                    const struct pp_gathered *note, const struct pp_region *region);
/* Puts its tags on top of the thread's, and returns their size. */
uint32_t pp_gathered_push_tags(const struct pp_gathered *gathered, struct pp_tags *tags,
                               const struct pp_region *region);
void pp_gathered_list_parts(const struct pp_gathered *gathered, struct pp_part_list *list);
void pp_gathered_clear(struct pp_gathered *gathered);

#endif
