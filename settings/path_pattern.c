/* SPDX-License-Identifier: MIT */
#include "path_pattern.h"

#include "base/host.h"
#include "base/process.h"
#include "base/text.h"

static void write_number(char *text, size_t size, uint64_t number)
{
    char digits[20];
    size_t first = sizeof(digits);
    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    pp_copy(text, size, (struct pp_span){digits + first, sizeof(digits) - first});
}

static const char *expand_escape(struct pp_span *rest, char *value, size_t size)
{
    int kind = rest->length ? rest->start[0] : '\0';
    *rest = pp_skip(*rest, 1);
    if (kind == 'p') {
        write_number(value, size, pp_pid());
    } else if (kind == 'h') {
        pp_machine_name(value, size);
    } else if (kind == '%') {
        pp_copy(value, size, pp_span_of("%"));
    } else if (kind == 'q' && pp_has_prefix(*rest, "{")) {
        const char *content = pp_host_getenv(pp_excerpt(pp_skip(pp_split(rest, "}"), 1)).text);
        if (!content)
            return "the variable in %q{...} is not set";
        pp_copy(value, size, pp_span_of(content));
    } else {
        return "% must be followed by p, h, q{VAR} or %";
    }
    return NULL;
}

const char *pp_expand_path(const char *pattern, char *path, size_t size)
{
    size_t length = 0;
    for (struct pp_span rest = pp_span_of(pattern); rest.length && length + 1 < size;) {
        char c = rest.start[0];
        rest = pp_skip(rest, 1);
        if (c != '%') {
            path[length++] = c;
            continue;
        }
        const char *problem = expand_escape(&rest, path + length, size - length);
        if (problem)
            return problem;
        length += pp_length(path + length, size - length);
    }
    path[length] = '\0';
    return length + 1 < size ? NULL : "the path is too long";
}
