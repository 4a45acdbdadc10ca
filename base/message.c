/* SPDX-License-Identifier: MIT */
#include "message.h"

#include "host.h"
#include "memory.h"
#include "text.h"

enum { LINE_SIZE = 1024, MAX_WARNINGS = 256 };

struct warning {
    struct warning *next;
    unsigned code;
    char text[];
};

static struct warning *warnings;
static void (*record_warning)(unsigned code, const char *text);

bool pp_format(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pp_host_format(buffer, size, format, arguments);
    va_end(arguments);
    return pp_length(buffer, size) + 1 < size;
}

static void print(const char *text)
{
    char line[LINE_SIZE + 16];
    pp_format(line, sizeof(line), "peakprof: %s\n", text);
    /* Names and settings must not steer the terminal, with C0 or with C1 codes. */
    for (unsigned char *c = (unsigned char *)line; c[1]; c++) {
        if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0)
            c[0] = c[1] = '?';
        else if (*c < ' ' || *c == 0x7f)
            *c = '?';
    }
    pp_host_print(line);
}

/* False if the user has had this text, or enough of them. */
static bool remember(unsigned code, const char *text)
{
    struct pp_span span = pp_span_of(text);
    unsigned count = 0;
    pp_host_lock();
    struct warning **link = &warnings;
    for (; *link && !pp_equals(span, (*link)->text); link = &(*link)->next)
        count++;
    bool fresh = !*link && count < MAX_WARNINGS;
    if (!*link && count == MAX_WARNINGS) {
        code = PP_TOO_MANY_WARNINGS;
        span = pp_span_of("more warnings followed, past the limit of 256 different ones.");
    }
    struct warning *warning =
        !*link && count <= MAX_WARNINGS ? pp_allocate(sizeof(*warning) + span.length + 1) : NULL;
    if (warning) {
        pp_copy(warning->text, span.length + 1, span);
        warning->code = code;
        *link = warning;
        if (record_warning)
            record_warning(code, warning->text);
    }
    pp_host_unlock();
    return fresh;
}

void pp_warnings_send_to(void (*record)(unsigned code, const char *text))
{
    record_warning = record;
    /* Recording may add a warning, which records itself. */
    unsigned count = 0;
    for (const struct warning *warning = warnings; warning; warning = warning->next)
        count++;
    for (const struct warning *warning = warnings; record && warning && count--;
         warning = warning->next)
        record(warning->code, warning->text);
}

#define FORMAT_ARGUMENTS(line, format)                                                             \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        pp_host_format(line, sizeof(line), format, arguments);                                     \
        va_end(arguments);                                                                         \
    } while (0)

void pp_print(const char *format, ...)
{
    char line[LINE_SIZE];
    FORMAT_ARGUMENTS(line, format);
    print(line);
}

void pp_note(unsigned code, const char *format, ...)
{
    char line[LINE_SIZE];
    FORMAT_ARGUMENTS(line, format);
    remember(code, line);
}

void pp_warn(unsigned code, const char *format, ...)
{
    char line[LINE_SIZE];
    FORMAT_ARGUMENTS(line, format);
    if (remember(code, line))
        print(line);
}
