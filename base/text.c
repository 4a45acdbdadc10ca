/* SPDX-License-Identifier: MIT */
#include "text.h"

struct pp_span pp_span_of(const char *text)
{
    return text ? (struct pp_span){text, pp_length(text, SIZE_MAX)} : (struct pp_span){"", 0};
}

struct pp_span pp_skip(struct pp_span span, size_t count)
{
    count = PP_MIN(count, span.length);
    return (struct pp_span){span.start + count, span.length - count};
}

struct pp_span pp_trim(struct pp_span span)
{
    while (span.length && pp_is_blank(span.start[0]))
        span = pp_skip(span, 1);
    while (span.length && pp_is_blank(span.start[span.length - 1]))
        span.length--;
    return span;
}

static bool is_among(char c, const char *set)
{
    while (*set && *set != c)
        set++;
    return *set != '\0';
}

struct pp_span pp_split(struct pp_span *rest, const char *separators)
{
    struct pp_span part = {rest->start, 0};
    while (part.length < rest->length && !is_among(part.start[part.length], separators))
        part.length++;
    *rest = pp_skip(*rest, part.length + 1);
    return pp_trim(part);
}

bool pp_split_last(struct pp_span span, char separator, struct pp_span *before,
                   struct pp_span *after)
{
    for (size_t end = span.length; end > 0; end--) {
        if (span.start[end - 1] == separator) {
            *before = pp_trim((struct pp_span){span.start, end - 1});
            *after = pp_trim(pp_skip(span, end));
            return true;
        }
    }
    return false;
}

struct pp_span pp_path_name(struct pp_span path)
{
    size_t start = path.length;
    while (start && path.start[start - 1] != '/')
        start--;
    return pp_skip(path, start);
}

bool pp_equals(struct pp_span span, const char *text)
{
    return pp_length(text, span.length + 1) == span.length &&
           pp_same_bytes(span.start, text, span.length);
}

bool pp_has_prefix(struct pp_span span, const char *prefix)
{
    size_t length = pp_length(prefix, SIZE_MAX);
    return length <= span.length && pp_same_bytes(span.start, prefix, length);
}

bool pp_starts_with_word(struct pp_span span, const char *word)
{
    for (size_t i = 0; word[i]; i++)
        if (i == span.length || pp_lower(span.start[i]) != pp_lower(word[i]))
            return false;
    return true;
}

bool pp_is_word(struct pp_span span, const char *word)
{
    return pp_starts_with_word(span, word) && pp_length(word, span.length + 1) == span.length;
}

bool pp_copy(char *into, size_t size, struct pp_span span)
{
    size_t length = PP_MIN(span.length, size - 1);
    __builtin_memmove(into, span.start, length);
    into[length] = '\0';
    return length == span.length;
}

struct pp_excerpt pp_excerpt(struct pp_span span)
{
    struct pp_excerpt excerpt;
    if (!pp_copy(excerpt.text, sizeof(excerpt.text), span))
        pp_copy(excerpt.text + sizeof(excerpt.text) - 4, 4, pp_span_of("..."));
    return excerpt;
}

uint64_t pp_digits_value(struct pp_span digits, unsigned base)
{
    uint64_t value = 0;
    for (const char *c = digits.start; c < digits.start + digits.length; c++)
        value = value * base + (uint64_t)(pp_is_digit(*c) ? *c - '0' : *c - 'a' + 10);
    return value;
}

uint64_t pp_hash_text(struct pp_span span)
{
    uint64_t hash = span.length;
    for (size_t i = 0; i < span.length; i++)
        hash = pp_hash_step(hash, (unsigned char)span.start[i]);
    return hash;
}
