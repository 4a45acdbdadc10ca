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

/* `.isra.0` of `f.isra.0@@V1`; empty if there is none. */
static struct pp_span suffix_of(const char *symbol)
{
    struct pp_span rest = pp_skip(pp_span_of(symbol), without_suffix(symbol).length);
    for (size_t i = 0; i < rest.length; i++)
        if (rest.start[i] == '@')
            rest.length = i;
    return rest;
}

bool pp_names_a_clone(const char *pattern)
{
    return suffix_of(pattern).length > 0;
}

void pp_patterns_order(const char **patterns, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const char *pattern = patterns[i];
        size_t at = i;
        for (; at && !pp_names_a_clone(pattern) && pp_names_a_clone(patterns[at - 1]); at--)
            patterns[at] = patterns[at - 1];
        patterns[at] = pattern;
    }
}

bool pp_is_split_part(const char *symbol)
{
    return matches("*.part.*", suffix_of(symbol), true);
}

/* Code that the compiler took out of a function, and whose entry is no call of that function: the
 * bodies of parallel loops and of coroutines, rare paths, and what chooses among its versions. */
static bool is_outlined(const char *symbol)
{
    static const char *const suffixes[] = {
        "*._omp_*", "*.omp_outlined*", "*._loopfn*", "*.cold*",    "*.resolver*",
        "*.actor*", "*.resume*",       "*.destroy*", "*.cleanup*", "*.extracted*"};
    struct pp_span suffix = suffix_of(symbol);
    for (size_t i = 0; suffix.length && i < PP_COUNT(suffixes); i++)
        if (matches(suffixes[i], suffix, true))
            return true;
    return false;
}

static bool is_rust(const char *symbol)
{
    struct pp_span name = without_suffix(symbol);
    return matches("_ZN*17h????????????????E", name, true) || pp_has_prefix(name, "_R");
}

/* Whether the pattern is the end of a Rust path. */
static bool ends_path(const char *pattern, struct pp_span path)
{
    static const char hash[] = "::h????????????????";
    size_t before_hash = path.length - PP_MIN(path.length, sizeof(hash) - 1);
    if (matches(hash, pp_skip(path, before_hash), true))
        path.length = before_hash;
    int depth = 0;
    for (size_t i = 0; i < path.length; i++) {
        depth += (path.start[i] == '<') - (path.start[i] == '>');
        if (depth == 0 && pp_has_prefix(pp_skip(path, i), "::") &&
            matches(pattern, pp_skip(path, i + 2), false))
            return true;
    }
    return matches(pattern, path, false);
}

/* gfortran calls `step` of the module `solver` __solver_MOD_step. Fortran ignores letter case. */
static bool names_module_procedure(const char *pattern, struct pp_span symbol)
{
    static const char mark[] = "_MOD_";
    for (size_t i = 2; pp_has_prefix(symbol, "__") && i + sizeof(mark) <= symbol.length; i++) {
        if (!pp_same_bytes(symbol.start + i, mark, sizeof(mark) - 1))
            continue;
        struct pp_span module = {symbol.start + 2, i - 2};
        struct pp_span typed = pp_span_of(pattern);
        if (pp_starts_with_word(typed, pp_excerpt(module).text) &&
            pp_has_prefix(pp_skip(typed, module.length), "::"))
            pattern += module.length + 2;
        return pp_is_word(pp_skip(symbol, i + sizeof(mark) - 1), pattern);
    }
    return false;
}

static bool is_spelt(const char *pattern, const char *symbol, const char *demangled)
{
    struct pp_span full = without_suffix(demangled);
    return matches(pattern, pp_plain_function_name(demangled), false) ||
           matches(pattern, without_return_type(full), false) || matches(pattern, full, false) ||
           matches(pattern, without_suffix(symbol), false) ||
           (is_rust(symbol) && ends_path(pattern, full)) ||
           names_module_procedure(pattern, without_suffix(symbol));
}

static struct pp_span match_clone(const char *pattern, const char *symbol, const char *demangled)
{
    enum { LONGEST = 1024 };
    char name[LONGEST];
    struct pp_span head = without_suffix(pattern);
    pp_copy(name, sizeof(name), head);
    struct pp_span suffix = suffix_of(symbol);
    if (matches(pattern, pp_span_of(demangled), false) ||
        (matches(pattern + head.length, suffix, false) && is_spelt(name, symbol, demangled)))
        return pp_span_of(pattern);
    struct pp_span whole = {symbol, without_suffix(symbol).length + suffix.length};
    return suffix.length && matches(pattern, whole, true) ? whole : (struct pp_span){pattern, 0};
}

struct pp_span pp_match_function(const char *pattern, const char *symbol, const char *demangled)
{
    if (pp_names_a_clone(pattern))
        return match_clone(pattern, symbol, demangled);
    if (is_outlined(symbol))
        return (struct pp_span){pattern, 0};
    if (is_spelt(pattern, symbol, demangled))
        return pp_span_of(pattern);
    struct pp_span plain = pp_plain_function_name(demangled);
    return matches(pattern, plain, true) ? plain : (struct pp_span){pattern, 0};
}

bool pp_match_place(const char *pattern, const char *place)
{
    struct pp_span typed = pp_span_of(pattern);
    return (matches("*.so*", typed, true) || matches("*+*", typed, true)) &&
           matches(pattern, pp_span_of(place), true);
}
