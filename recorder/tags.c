/* SPDX-License-Identifier: MIT */
#include "tags.h"

#include "base/text.h"

struct tag {
    uint8_t type;
    uint8_t key_length;
    uint8_t value_length;
    const void *key;
    const void *value;
};

static uint32_t size_at(const uint8_t *entry)
{
    return (uint32_t)(PP_TAG_HEADER + entry[1] + entry[2]);
}

/* False if it does not fit; the key's old value is gone even so, since it would be a lie. */
static bool put(uint8_t *bytes, uint32_t *used, uint32_t room, uint32_t scope, struct tag tag)
{
    for (uint32_t at = scope; at < *used; at += size_at(bytes + at)) {
        uint8_t *entry = bytes + at;
        if (entry[1] != tag.key_length ||
            !pp_same_bytes(entry + PP_TAG_HEADER, tag.key, tag.key_length))
            continue;
        if (entry[2] == tag.value_length) {
            entry[0] = tag.type;
            __builtin_memcpy(entry + PP_TAG_HEADER + tag.key_length, tag.value, tag.value_length);
            return true;
        }
        uint32_t size = size_at(entry);
        *used -= size;
        __builtin_memmove(entry, entry + size, *used - at);
        break;
    }
    uint8_t header[PP_TAG_HEADER] = {tag.type, tag.key_length, tag.value_length};
    if (size_at(header) > room - *used)
        return false;
    uint8_t *entry = bytes + *used;
    __builtin_memcpy(entry, header, PP_TAG_HEADER);
    __builtin_memcpy(entry + PP_TAG_HEADER, tag.key, tag.key_length);
    __builtin_memcpy(entry + PP_TAG_HEADER + tag.key_length, tag.value, tag.value_length);
    *used += size_at(header);
    return true;
}

static uint8_t cut_length(const char *text, const struct pp_region *region)
{
    size_t length = pp_length(text, PP_TAG_MAX_LENGTH + 1);
    if (length > PP_TAG_MAX_LENGTH)
        pp_incident(PP_TAG_CUT, region);
    return (uint8_t)PP_MIN(length, (size_t)PP_TAG_MAX_LENGTH);
}

void pp_tags_set(struct pp_tags *tags, uint32_t scope, const char *key, enum pp_tag_type type,
                 const void *value, const struct pp_region *region)
{
    if (!key || !value) {
        pp_incident(PP_NULL_ARGUMENT, region);
        return;
    }
    struct tag tag = {(uint8_t)type, cut_length(key, region),
                      type == PP_TAG_STRING ? cut_length(value, region) : 8, key, value};
    PP_STORE(tags->moving, true);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    bool fits = put(tags->bytes, &tags->used, sizeof(tags->bytes), scope, tag);
    PP_PUBLISH(tags->moving, false);
    if (!fits)
        pp_incident(PP_OPEN_TAG_DROPPED, region);
}

uint32_t pp_tags_merge(uint8_t *into, uint32_t used, uint32_t room, const uint8_t *bytes,
                       uint32_t size, enum pp_incident overflow, const struct pp_region *region)
{
    for (const uint8_t *entry = bytes; entry < bytes + size; entry += size_at(entry)) {
        const uint8_t *key = entry + PP_TAG_HEADER;
        if (!put(into, &used, room, 0,
                 (struct tag){entry[0], entry[1], entry[2], key, key + entry[1]}) &&
            overflow != PP_INCIDENT_KINDS)
            pp_incident(overflow, region);
    }
    return used;
}

uint32_t pp_tags_copy(const struct pp_tags *tags, uint8_t *into, uint32_t room,
                      enum pp_incident overflow, const struct pp_region *region)
{
    uint32_t size = tags->used - tags->hidden;
    if (size <= room) {
        __builtin_memcpy(into, tags->bytes + tags->hidden, size);
        return size;
    }
    size = pp_tags_merge(into, 0, room, tags->bytes + tags->hidden, size, overflow, region);
    /* A value that was replaced may have left bytes behind. */
    __builtin_memset(into + size, 0, room - size);
    return size;
}

static void reverse(uint8_t *bytes, uint32_t size)
{
    for (uint32_t i = 0; i < size / 2; i++) {
        uint8_t byte = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = byte;
    }
}

void pp_tags_lift(struct pp_tags *tags, uint32_t start, uint32_t size)
{
    if (!size || start + size == tags->used)
        return;
    reverse(tags->bytes + start, size);
    reverse(tags->bytes + start + size, tags->used - start - size);
    reverse(tags->bytes + start, tags->used - start);
}
