/* SPDX-License-Identifier: MIT */
/* A thread's tags: a stack of bytes in the capture's own encoding, cut back when an iteration
 * ends. */
#ifndef PP_TAGS_H
#define PP_TAGS_H

#include "format/format.h"
#include "recorder/capture/incidents.h"

/* Room for a few tags at every level of a deep recursion. */
enum { PP_TAG_STACK_BYTES = 24 * 1024 };

struct pp_tags {
    uint32_t used;
    uint32_t hidden; /* the bytes at the start that are not in force for the job that is ending */
    bool moving;     /* the bytes make no sense just now */
    uint8_t bytes[PP_TAG_STACK_BYTES];
};

/* `value` is a C string or 8 bytes. Replaces an equal key at or above `scope`. What is
 * lost counts against `region`, which may be NULL. */
void pp_tags_set(struct pp_tags *tags, uint32_t scope, const char *key, enum pp_tag_type type,
                 const void *value, const struct pp_region *region);
/* Writes the tags in force and returns their size; one that does not fit counts as `overflow`,
 * unless that is PP_INCIDENT_KINDS. */
uint32_t pp_tags_copy(const struct pp_tags *tags, uint8_t *into, uint32_t room,
                      enum pp_incident overflow, const struct pp_region *region);
/* Sets each of the tags in `bytes` among those that take `used` bytes, and returns their size. */
uint32_t pp_tags_merge(uint8_t *into, uint32_t used, uint32_t room, const uint8_t *bytes,
                       uint32_t size, enum pp_incident overflow, const struct pp_region *region);
/* Moves `size` bytes from `start` to the top. */
void pp_tags_lift(struct pp_tags *tags, uint32_t start, uint32_t size);

#endif
