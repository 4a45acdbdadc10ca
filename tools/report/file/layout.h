/* SPDX-License-Identifier: MIT */
/* Records in this release's layout: making them, and bringing a stored one into it. */
#ifndef REPORT_LAYOUT_H
#define REPORT_LAYOUT_H

#include "format/format.h"
#include "tools/report/util/basics.h"

/* Whether this release has a record of that type. */
bool layout_is_known(unsigned type);

/* Takes a private copy of a stored section of a known `type`, and returns one for g_free() with
 * the fixed size and strides of format.h, and all of its arrays in bounds. Fields that it lacked
 * are zeros. NULL if it is not sound, or would take over `largest` bytes. */
void *layout_conform(struct pp_section *stored, enum pp_section_type type, uint64_t largest);

/* All zeros behind its header; for g_free(). */
void *record_new(enum pp_section_type type);
/* Returns the record, moved. The items are zeros if `items` is NULL. */
void *record_add(void *record, struct pp_array *array, const void *items, size_t stride,
                 size_t count);
#define ADD_ITEMS(record, array, items, count)                                                     \
    ((record) = record_add(record, &(record)->array, items, sizeof(*(items)), count))
#define ADD_ZEROS(record, array, stride, count)                                                    \
    ((record) = record_add(record, &(record)->array, NULL, stride, count))
#define ADD_TEXT(record, array, text) ADD_ITEMS(record, array, text, strlen(text))
/* `text` may be NULL. */
#define ADD_ANY_TEXT(record, array, text) ADD_ITEMS(record, array, text, (text) ? strlen(text) : 0)
struct pp_histogram_record *histogram_record_new(uint32_t row, const uint64_t counts[PP_BUCKETS]);

/* Copies at most `room` items. */
#define COPY_ITEMS(into, room, record, array)                                                      \
    memcpy(into, PP_ITEMS(record, array), MIN((record)->array.count, room) * sizeof(*(into)))
#define INTERN_TEXT(record, array) intern_field(PP_ITEMS(record, array), (record)->array.count)

/* A copy of what layout_conform() gave, for g_free(). */
struct pp_peak_record *layout_without_tree(const struct pp_peak_record *peak);

#endif
