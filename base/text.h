/* SPDX-License-Identifier: MIT */
/* Text without libc or a locale. */
#ifndef PP_TEXT_H
#define PP_TEXT_H

#include "compiler.h"

/* A view into somebody else's text. */
struct pp_span {
    const char *start;
    size_t length;
};

/* A span, ended by a zero and cut to a length that suits a message. */
struct pp_excerpt {
    char text[128];
};

PP_INLINE size_t pp_length(const char *text, size_t limit)
{
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

PP_INLINE bool pp_same_bytes(const void *first, const void *second, size_t size)
{
    const unsigned char *a = first;
    const unsigned char *b = second;
    while (size && *a == *b)
        a++, b++, size--;
    return size == 0;
}

PP_INLINE bool pp_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

PP_INLINE bool pp_is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

PP_INLINE char pp_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* NULL gives an empty span. */
struct pp_span pp_span_of(const char *text);
struct pp_span pp_trim(struct pp_span span);
struct pp_span pp_skip(struct pp_span span, size_t count);
/* Takes the text up to the first of `separators` off `rest`, and trims it. */
struct pp_span pp_split(struct pp_span *rest, const char *separators);
/* Splits at the last `separator`, trimming both sides; false if there is none. */
bool pp_split_last(struct pp_span span, char separator, struct pp_span *before,
                   struct pp_span *after);

/* What follows the last slash. */
struct pp_span pp_path_name(struct pp_span path);
bool pp_equals(struct pp_span span, const char *text);
bool pp_has_prefix(struct pp_span span, const char *prefix);
/* These two ignore letter case. */
bool pp_is_word(struct pp_span span, const char *word);
bool pp_starts_with_word(struct pp_span span, const char *word);

/* Always ends `into` with a zero; false if the text was cut. */
bool pp_copy(char *into, size_t size, struct pp_span span);
#define PP_COPY(array, text) pp_copy(array, sizeof(array), pp_span_of(text))
struct pp_excerpt pp_excerpt(struct pp_span span);
/* Of the kernel's own numbers, which need no checking; `base` is 10 or 16. */
uint64_t pp_digits_value(struct pp_span digits, unsigned base);
uint64_t pp_hash_text(struct pp_span span);

#endif
