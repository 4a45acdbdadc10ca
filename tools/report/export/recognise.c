/* SPDX-License-Identifier: MIT */
/* Whether a file is an export of ours, and so may be replaced by another. */
#include <string.h>

#include "export.h"
#include "gzip.h"
#include "tools/report/util/intern.h"

static bool starts_with(const char *bytes, size_t size, const char *start)
{
    return size >= strlen(start) && memcmp(bytes, start, strlen(start)) == 0;
}

/* Ours opens with the empty string of its table, and other writers' with their figures. */
static bool is_pprof(const char *bytes, size_t size)
{
    uint8_t start[3];
    return gunzip_start(bytes, size, start, sizeof(start)) &&
           memcmp(start, "\x32\x00\x32", sizeof(start)) == 0;
}

/* The format has no heading, so a mere list of words and numbers must not pass for it. */
static bool is_folded(const char *bytes, size_t size, const struct capture *capture)
{
    bool has_path = false;
    for (const char *line = bytes, *end; line < bytes + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(bytes + size - line));
        const char *blank = end ? memrchr(line, ' ', (size_t)(end - line)) : NULL;
        if (!blank || blank + 1 == end || blank + 1 + strspn(blank + 1, G_CSET_DIGITS) != end)
            return false;
        size_t length = (size_t)(blank - line);
        has_path = has_path || memchr(line, ';', length) ||
                   memmem(line, length, FOLDED_NUMBER_END, strlen(FOLDED_NUMBER_END)) ||
                   capture_region(capture, intern_field(line, length));
    }
    return has_path;
}

bool is_export_file(const char *path, const struct capture *capture)
{
    static const char page_mark[] = "<script type=\"application/gzip\" id=\"numbers\"";
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    if (!bytes)
        return false;
    size_t size = g_mapped_file_get_length(file);
    if (starts_with(bytes, size, "<!DOCTYPE html>"))
        return memmem(bytes, size, page_mark, strlen(page_mark)) != NULL;
    return starts_with(bytes, size, "region,thread,iteration,cost") ||
           starts_with(bytes, size, "# callgrind format\nversion: 1\ncreator: peakprof ") ||
           starts_with(bytes, size,
                       "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\"") ||
           is_pprof(bytes, size) || is_folded(bytes, size, capture);
}
