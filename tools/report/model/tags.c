/* SPDX-License-Identifier: MIT */
#include "assemble.h"

#include <string.h>

/* 0 if the tag is not sound. */
static size_t tag_size(const uint8_t *tag, size_t room)
{
    if (room < PP_TAG_HEADER)
        return 0;
    size_t size = (size_t)PP_TAG_HEADER + tag[1] + tag[2];
    bool number = tag[0] == PP_TAG_INT || tag[0] == PP_TAG_DOUBLE;
    return size <= room && (number ? tag[2] == 8 : tag[0] == PP_TAG_STRING) ? size : 0;
}

static bool is_overridden(const uint8_t *tag, const uint8_t *rest, size_t room)
{
    for (size_t size; (size = tag_size(rest, room)); rest += size, room -= size)
        if (rest[1] == tag[1] && memcmp(rest + PP_TAG_HEADER, tag + PP_TAG_HEADER, tag[1]) == 0)
            return true;
    return false;
}

size_t tags_clean(uint8_t *into, const uint8_t *bytes, size_t size)
{
    size_t used = 0;
    for (size_t each; (each = tag_size(bytes, size)); bytes += each, size -= each) {
        if (!is_overridden(bytes, bytes + each, size - each)) {
            memcpy(into + used, bytes, each);
            used += each;
        }
    }
    return used;
}

bool tags_next(struct tags *rest, struct tag *tag)
{
    const uint8_t *bytes = rest->bytes;
    size_t size = tag_size(bytes, rest->size);
    if (!size)
        return false;
    const uint8_t *value = bytes + PP_TAG_HEADER + bytes[1];
    tag->type = bytes[0];
    memcpy(tag->key, bytes + PP_TAG_HEADER, bytes[1]);
    tag->key[bytes[1]] = '\0';
    if (tag->type == PP_TAG_STRING) {
        memcpy(tag->string, value, bytes[2]);
        tag->string[bytes[2]] = '\0';
    } else {
        memcpy(&tag->integer, value, sizeof(tag->integer));
        memcpy(&tag->real, value, sizeof(tag->real));
    }
    *rest = (struct tags){bytes + size, rest->size - size};
    return true;
}

void tag_append_value(GString *text, const struct tag *tag)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    if (tag->type == PP_TAG_STRING) {
        g_string_append(text, tag->string);
    } else if (tag->type == PP_TAG_INT) {
        g_string_append_printf(text, "%" G_GINT64_FORMAT, tag->integer);
    } else {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        for (size_t i = 0; i < PP_COUNT(formats); i++) {
            g_ascii_formatd(digits, sizeof(digits), formats[i], tag->real);
            if (g_ascii_strtod(digits, NULL) == tag->real)
                break;
        }
        g_string_append(text, digits);
    }
}

char *tags_to_text(struct tags tags)
{
    GString *text = g_string_new(NULL);
    for (struct tag tag; tags_next(&tags, &tag);) {
        const char *quote = tag.type == PP_TAG_STRING ? "\"" : "";
        g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "", tag.key, quote);
        tag_append_value(text, &tag);
        g_string_append(text, quote);
    }
    return g_string_free(text, false);
}
