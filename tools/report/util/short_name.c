/* SPDX-License-Identifier: MIT */
#include "short_name.h"

#include <string.h>

#include "base/compiler.h"
#include "intern.h"

static bool is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}

/* The length of the first of `words` that `text` starts with, or 0. */
static size_t match(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(text, words[i], strlen(words[i])) == 0)
            return strlen(words[i]);
    return 0;
}

#define MATCH(text, ...)                                                                           \
    match(text, (const char *[]){__VA_ARGS__}, PP_COUNT(((const char *[]){__VA_ARGS__})))

/* Past a word. An operator's sign is part of it, as its brackets pair with nothing. */
static const char *skip_word(const char *at)
{
    const char *start = at;
    while (is_word(*at))
        at++;
    if ((size_t)(at - start) != strlen("operator") || !MATCH(start, "operator"))
        return at;
    size_t sign = MATCH(at, "()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->",
                        "<", ">", "\"\" ");
    return at + (sign ? sign : strspn(at, "+-*/%^&|~!=,"));
}

/* Past the bracket that closes the one at `at`, or NULL. */
static const char *skip_group(const char *at)
{
    size_t angles = 0;
    size_t others = 0; /* within these, < and > may be comparisons */
    do {
        if (!*at)
            return NULL;
        if (is_word(*at)) {
            at = skip_word(at);
            continue;
        }
        if (strchr("([{", *at))
            others++;
        else if (strchr(")]}", *at) && others)
            others--;
        else if (!others && *at == '<')
            angles++;
        else if (!others && *at == '>' && at[-1] != '-')
            angles--;
        at++;
    } while (angles || others);
    return at;
}

static const char *skip_qualifiers(const char *at)
{
    for (size_t length; (length = MATCH(at, " const", " volatile", " restrict", " &&", " &"));)
        at += length;
    return at;
}

/* Rust's `<Type as Trait>` and `<impl Trait for Type>`, as the type. */
static void add_rust_type(GString *out, const char *at, const char *end)
{
    const char *target = MATCH(at, "impl ") ? g_strstr_len(at, end - at, " for ") : NULL;
    at = target ? target + strlen(" for ") : at + MATCH(at, "impl ");
    while (at && at < end && !MATCH(at, " as ")) {
        if (*at == '<')
            at = skip_group(at);
        else
            g_string_append_c(out, *at++);
    }
}

/* What stays of the bracketed part from `at` to `end`. */
static void add_group(GString *out, const char *at, const char *end)
{
    bool starts_scope = !out->len || out->str[out->len - 1] == ':';
    if (MATCH(at, "{lambda")) {
        const char *number = g_strrstr_len(at, end - at, "#");
        g_string_append(out, "{lambda");
        g_string_append_len(out, number ? number : end - 1, number ? end - number : 1);
    } else if (*at == '<' && starts_scope) {
        if (!out->len || MATCH(at, "<impl ") || *end == ':')
            add_rust_type(out, at + 1, end - 1);
        else if (g_str_has_suffix(out->str, "::"))
            g_string_truncate(out, out->len - strlen("::"));
    } else if (*at != '<' && !MATCH(at, "[abi:")) {
        g_string_append_len(out, at, end - at);
    }
}

static bool is_rust_hash(const char *at)
{
    return MATCH(at, "::h") && strspn(at + 3, "0123456789abcdef") == 16 && !at[3 + 16];
}

/* False if the brackets do not pair. */
static bool shorten(const char *at, GString *out)
{
    bool has_parameters = strchr(at, '(') != NULL;
    bool in_operator = false; /* `operator new`, `operator unsigned int` */
    while (*at && !is_rust_hash(at)) {
        size_t noise = MATCH(at, "__cxx11::", "__1::");
        bool after_type = at[0] == ' ' && has_parameters && !in_operator;
        if (noise) {
            at += noise;
        } else if (is_word(*at)) {
            const char *end = skip_word(at);
            in_operator |= MATCH(at, "operator ") != 0;
            g_string_append_len(out, at, end - at);
            at = end + (MATCH(end, " <") && !in_operator);
        } else if (after_type) {
            /* The result may be a decltype, or a pointer to a function around the name. */
            at = g_str_has_suffix(out->str, "decltype") && at[1] == '('
                     ? skip_group(at + 1)
                     : at + MATCH(at, " (*", " (&", " ");
            g_string_truncate(out, 0);
        } else if (*at == '(' && !MATCH(at, "(anonymous ")) {
            at = skip_group(at);
            if (at && !MATCH(at = skip_qualifiers(at), "::"))
                break;
            in_operator = false;
        } else if (strchr("<([{", *at)) {
            const char *end = skip_group(at);
            if (end)
                add_group(out, at, end);
            at = end;
        } else {
            g_string_append_c(out, *at++);
        }
        if (!at)
            return false;
    }
    return out->len > 0;
}

bool is_folded(const char *function)
{
    return strstr(function, " or ") != NULL;
}

const char *short_name(const char *function)
{
    /* Offsets, lists of folded functions, and generated code's names with a path in them. */
    if (strstr(function, "+0x") || is_folded(function) || strstr(function, " /") ||
        strstr(function, ":/"))
        return intern(function);
    size_t role =
        MATCH(function, "non-virtual thunk to ", "virtual thunk to ", "covariant return thunk to ",
              "TLS init function for ", "TLS wrapper function for ", "transaction clone for ");
    g_autoptr(GString) out = g_string_new(NULL);
    if (!shorten(function + role, out))
        return intern(function);
    return intern_format("%.*s%s", (int)role, function, out->str);
}
