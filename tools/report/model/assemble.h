/* SPDX-License-Identifier: MIT */
/* Putting a model together: for the reader and for merging, not for views. */
#ifndef REPORT_ASSEMBLE_H
#define REPORT_ASSEMBLE_H

#include "model.h"

/* model.c */
struct capture *capture_new(void);
struct region *region_new(const char *name);
void region_free(struct region *region);
struct thread *thread_new(void);
void thread_free(struct thread *thread);
void peak_free(struct peak *peak);
void summary_add(struct summary *into, const struct summary *from);
/* `text` is interned. capture_finish() drops repeats. */
struct warning *capture_warn(struct capture *capture, uint32_t code, const char *text);

/* histogram.c. `added` is in order. */
void summary_add_buckets(struct summary *summary, const struct bucket *added, size_t count);
/* Of their recent intervals; 0 if there are none. */
uint64_t typical_interval(struct thread *const *threads, guint count);

/* finish.c */
/* Takes `peak`, and keeps it if it is the thread's longest. */
void thread_offer_slowest(struct thread *thread, struct peak *peak, int ns_metric);
/* Sorts peaks and log, and cuts them to the capture's limits. */
void thread_trim(struct thread *thread, const struct capture *capture);
/* Each leaves one entry for each stack, function or text. */
void region_fold_callers(struct region *region);
void region_fold_hazards(struct region *region);
void capture_fold_lists(struct capture *capture);
/* Derives the regions' figures and lists, and the warnings, from the threads. */
void capture_finish(struct capture *capture);

/* causes.c. Of a native thread's peaks, once they are trimmed. */
void judge_causes(const struct capture *capture, struct thread *thread);

/* parts.c */
void region_add_part_total(struct region *region, const char *part, uint64_t cost);
void region_add_part_totals(struct region *into, const struct region *from);
void peak_sort_parts(struct peak *peak);

/* tags.c. Copies the sound tags, the last of each key, and returns their size. */
size_t tags_clean(uint8_t *into, const uint8_t *bytes, size_t size);

#endif
