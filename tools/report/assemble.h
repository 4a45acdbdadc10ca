/* SPDX-License-Identifier: MIT */
/* Putting a model together: for the reader and for merging, not for views. */
#ifndef REPORT_ASSEMBLE_H
#define REPORT_ASSEMBLE_H

#include "model.h"

#define REPORT_ERROR g_quark_from_static_string("peakprof-report")
/* Sets `error` and gives false. */
#define REFUSE(error, ...) (g_set_error(error, REPORT_ERROR, 0, __VA_ARGS__), false)

/* As a term of a comparison function; the next term decides if it is 0. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* model.c */
struct capture *capture_new(void);
struct region *region_new(const char *name);
void region_free(struct region *region);
struct thread *thread_new(void);
void thread_free(struct thread *thread);
void peak_free(struct peak *peak);
void summary_add(struct summary *into, const struct summary *from);
/* `text` is interned. capture_finish() drops repeats. */
void capture_note(struct capture *capture, const char *text);

/* order.c. Total orders, so that no result depends on the order of its inputs. Like qsort's, they
 * take pointers to the elements. */
int order_names(const void *first, const void *second);
int order_regions(const void *first, const void *second);
int order_threads(const void *first, const void *second);
int order_peaks(const void *first, const void *second);
int order_callers(const void *first, const void *second);
int order_candidates(const void *first, const void *second);
int order_logged(const void *first, const void *second, void *metric_count);
/* Where `item` is, or belongs, in a sorted array. */
bool sorted_find(const GPtrArray *array, const void *item, GCompareFunc order, guint *index);

/* finish.c */
/* Takes `peak`, and keeps it if it is the thread's longest. */
void thread_offer_slowest(struct thread *thread, struct peak *peak, int ns_metric);
/* Sorts peaks and log, and cuts them to the capture's limits. */
void thread_trim(struct thread *thread, const struct capture *capture);
/* Each leaves one entry for each stack, function or text. */
void region_fold_callers(struct region *region);
void capture_fold_lists(struct capture *capture);
/* Derives the regions' figures and lists, and the warnings, from the threads. */
void capture_finish(struct capture *capture);

/* causes.c. Of a native thread's peaks, once they are trimmed. */
void judge_causes(const struct capture *capture, struct thread *thread);

/* merge.c. Leaves `from` fit only to be freed; capture_finish() follows the last one. */
bool capture_merge(struct capture *into, struct capture *from, GError **error);
/* Whether costs of the two mean the same. */
bool captures_are_comparable(const struct capture *a, const struct capture *b, GError **error);

/* writer.c */
GBytes *capture_pack(const struct capture *capture);

/* tags.c. Copies the sound tags, the last of each key, and returns their size. */
size_t tags_clean(uint8_t *into, const uint8_t *bytes, size_t size);

#endif
