/* SPDX-License-Identifier: MIT */
#include "function_names.h"

/* Takes off a symbol's version, and the suffix of a copy that the compiler specialised. */
static struct pp_span without_suffix(const char *name)
{
    struct pp_span span = pp_span_of(name);
    for (size_t i = 1; i < span.length; i++) {
        bool ellipsis = name[i - 1] == '.' || name[i + 1] == '.';
        if (name[i] == '@' || (name[i] == '.' && !ellipsis) ||
            pp_has_prefix(pp_skip(span, i), " [clone "))
            span.length = i;
    }
    return span;
}

static struct pp_span without_parameters(struct pp_span name)
{
    int depth = 0;
    for (size_t i = name.length; i > 1; i--) {
        depth += name.start[i - 1] == ')';
        if (name.start[i - 1] == '(' && --depth == 0)
            return (struct pp_span){name.start, i - 1};
    }
    return name;
}

/* Only templates have their return type in their name. */
static struct pp_span without_return_type(struct pp_span name)
{
    int depth = 0;
    size_t start = 0;
    for (size_t i = 0; i < name.length && !pp_has_prefix(pp_skip(name, i), "operator"); i++) {
        char c = name.start[i];
        depth += (c == '<' || c == '(' || c == '{') - (c == '>' || c == ')' || c == '}');
        if (c == ' ' && depth == 0)
            start = i + 1;
    }
    return pp_skip(name, start);
}

struct pp_span pp_plain_function_name(const char *demangled)
{
    return without_return_type(without_parameters(without_suffix(demangled)));
}

/* The length of what the source does not spell out at the start of `name`, or 0. */
static size_t implicit_length(struct pp_span name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    if (pp_has_prefix(name, anonymous))
        return sizeof(anonymous) - 1;
    if (!pp_has_prefix(name, "<") && !pp_has_prefix(name, "[abi:"))
        return 0;
    int depth = 0;
    for (size_t i = 0; i < name.length; i++) {
        char c = name.start[i];
        depth += (c == '<' || c == '[') - (c == '>' || c == ']');
        if (depth == 0)
            return i + 1;
    }
    return 0;
}

/* `*` and `?`; blanks do not count, since nobody types `char const*` as a demangler does. */
static bool matches(const char *pattern, struct pp_span name, bool wildcards)
{
    const char *after_star = NULL;
    size_t retry = 0;
    for (size_t at = 0; at < name.length;) {
        if (*pattern == ' ') {
            pattern++;
        } else if (name.start[at] == ' ') {
            at++;
        } else if (wildcards && *pattern == '*') {
            after_star = ++pattern;
            retry = at;
        } else if (*pattern == name.start[at] || (wildcards && *pattern == '?')) {
            pattern++;
            at++;
        } else if (after_star) {
            pattern = after_star;
            at = ++retry;
        } else {
            size_t skipped = implicit_length(pp_skip(name, at));
            if (!skipped)
                return false;
            at += skipped;
        }
    }
    while (*pattern == ' ' || (wildcards && *pattern == '*'))
        pattern++;
    return *pattern == '\0';
}

struct pp_span pp_match_function(const char *pattern, const char *symbol, const char *demangled)
{
    struct pp_span full = without_suffix(demangled);
    struct pp_span plain = pp_plain_function_name(demangled);
    if (matches(pattern, plain, false) || matches(pattern, without_return_type(full), false) ||
        matches(pattern, full, false) || matches(pattern, without_suffix(symbol), false))
        return pp_span_of(pattern);
    return matches(pattern, plain, true) ? plain : (struct pp_span){pattern, 0};
}
