/* SPDX-License-Identifier: MIT */
#include "settings.h"

#include "base/host.h"
#include "base/message.h"
#include "recorder/output.h"
#include "recorder/store.h"

enum { DEFAULT_PEAKS = 5, MAX_BUDGETS = 4096 };
#define DEFAULT_OUTPUT "peakprof.out.%p"

struct pp_settings pp_settings;

static void *allocate_for(const char *name, size_t size)
{
    void *memory = pp_allocate(size);
    if (!memory)
        pp_warn("no memory to read %s, so it is ignored.", name);
    return memory;
}

const char *pp_setting_text(const char *name)
{
    struct pp_span value = pp_trim(pp_span_of(pp_host_getenv(name)));
    char *copy = value.length ? allocate_for(name, value.length + 1) : NULL;
    if (copy)
        pp_copy(copy, value.length + 1, value);
    return copy;
}

static int index_in(struct pp_span word, const char *choices)
{
    struct pp_span rest = pp_span_of(choices);
    for (int index = 0; rest.length; index++)
        if (pp_is_word(word, pp_excerpt(pp_split(&rest, ",")).text))
            return index;
    return -1;
}

int pp_parse_flag(struct pp_span word)
{
    int index = index_in(word, "0, 1, off, on, no, yes, false, true");
    return index < 0 ? -1 : index % 2;
}

bool pp_setting_flag(const char *name)
{
    struct pp_span value = pp_trim(pp_span_of(pp_host_getenv(name)));
    int flag = value.length ? pp_parse_flag(value) : 0;
    if (flag < 0)
        pp_warn("%s=%s is unknown; valid values: 0, 1. Using 0.", name, pp_excerpt(value).text);
    return flag > 0;
}

unsigned pp_setting_choice(const char *name, const char *choices)
{
    struct pp_span value = pp_trim(pp_span_of(pp_host_getenv(name)));
    int index = value.length ? index_in(value, choices) : 0;
    struct pp_span rest = pp_span_of(choices);
    if (index < 0)
        pp_warn("%s=%s is unknown; valid values: %s. Using %s.", name, pp_excerpt(value).text,
                choices, pp_excerpt(pp_split(&rest, ",")).text);
    return (unsigned)PP_MAX(index, 0);
}

static bool ends_in_hertz(struct pp_span text)
{
    return text.length > 2 && pp_is_word(pp_skip(text, text.length - 2), "hz");
}

static struct pp_span without_hertz(const char *name, struct pp_span value)
{
    if (ends_in_hertz(pp_span_of(name)) && ends_in_hertz(value))
        value.length -= 2;
    return value;
}

uint64_t pp_setting_count(const char *name, uint64_t fallback, uint64_t min, uint64_t max)
{
    struct pp_span value = pp_trim(pp_span_of(pp_host_getenv(name)));
    if (value.length == 0 || (fallback == 0 && pp_parse_flag(value) == 0))
        return fallback;
    uint64_t count = 0;
    const char *problem = pp_parse_count(without_hertz(name, value), &count);
    if (!problem && count >= min && count <= max)
        return count;
    pp_warn("%s=%s: %s; valid values: %llu to %llu. Using %llu.", name, pp_excerpt(value).text,
            problem ? problem : "out of range", (unsigned long long)min, (unsigned long long)max,
            (unsigned long long)fallback);
    return fallback;
}

static void read_output(void)
{
    static char expanded[PP_PATH_SIZE];
    const char *pattern = pp_setting_text("PEAKPROF_OUTPUT");
    const char *problem = pattern ? pp_expand_path(pattern, expanded, sizeof(expanded)) : NULL;
    if (problem)
        pp_warn("PEAKPROF_OUTPUT=%s: %s. Using %s.", pp_excerpt(pp_span_of(pattern)).text, problem,
                DEFAULT_OUTPUT);
    pp_settings.output = pattern && !problem ? pattern : DEFAULT_OUTPUT;
    const char *folder = pp_setting_text("PEAKPROF_LIVE_DIR");
    pp_settings.live_folder = folder ? folder : "/dev/shm";
}

/* Whether the comma before `rest` lies inside a number, as in step:1,531. */
static bool continues_number(struct pp_span rest)
{
    struct pp_span next = rest;
    struct pp_span group = pp_split(&next, ",;\n");
    return group.length == 3 && group.start == rest.start && rest.start[-1] == ',' &&
           pp_is_digit(group.start[0]) && pp_is_digit(group.start[1]) &&
           pp_is_digit(group.start[2]);
}

/* A region's name may hold commas, so an entry ends only behind `:NUMBER`. */
static bool next_keep(struct pp_span *list, struct pp_keep_setting *keep)
{
    struct pp_span entry = {list->start, 0};
    while (list->length) {
        struct pp_span piece = pp_split(list, ",;\n");
        struct pp_span number;
        if (piece.length == 0 && entry.length == 0) {
            entry.start = list->start;
            continue;
        }
        entry.length = (size_t)(piece.start + piece.length - entry.start);
        if (!continues_number(*list) && pp_split_last(entry, ':', &keep->where, &number) &&
            keep->where.length && !pp_parse_count(number, &keep->iteration))
            return true;
    }
    if (entry.length)
        pp_warn("PEAKPROF_KEEP: ignoring \"%s\"; expected REGION:ITERATION or "
                "REGION@THREAD:ITERATION, as in step:412,step@control:7.",
                pp_excerpt(entry).text);
    return false;
}

static void read_keep(void)
{
    struct pp_span list = pp_span_of(pp_setting_text("PEAKPROF_KEEP"));
    pp_settings.keep =
        list.length ? allocate_for("PEAKPROF_KEEP", PP_MAX_KEPT * sizeof(*pp_settings.keep)) : NULL;
    for (struct pp_keep_setting keep = {0}; pp_settings.keep && next_keep(&list, &keep);) {
        if (pp_settings.keep_count == PP_MAX_KEPT) {
            pp_warn("PEAKPROF_KEEP: ignoring the entries past the limit of 1,024.");
            break;
        }
        pp_settings.keep[pp_settings.keep_count++] = keep;
    }
}

static void read_budgets(void)
{
    struct pp_span list = pp_span_of(pp_setting_text("PEAKPROF_BUDGET"));
    pp_settings.budgets =
        list.length ? allocate_for("PEAKPROF_BUDGET", MAX_BUDGETS * sizeof(struct pp_budget))
                    : NULL;
    while (pp_settings.budgets && list.length) {
        struct pp_span text = pp_next_budget(&list);
        const char *problem =
            pp_settings.budget_count == MAX_BUDGETS
                ? "past the limit of 4,096 budgets"
                : pp_parse_budget(text, &pp_settings.budgets[pp_settings.budget_count]);
        if (!problem)
            pp_settings.budget_count++;
        else if (text.length)
            pp_warn("PEAKPROF_BUDGET: ignoring \"%s\": %s.", pp_excerpt(text).text, problem);
    }
}

static int64_t read_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};
    uint64_t rank = 0;
    for (size_t i = 0; i < PP_COUNT(names); i++)
        if (!pp_parse_count(pp_span_of(pp_host_getenv(names[i])), &rank))
            return (int64_t)rank;
    return -1;
}

void pp_settings_note_start(void)
{
    pp_working_folder(pp_settings.folder);
    pp_settings.started_ns = pp_wall_clock_ns();
}

void pp_settings_read(void)
{
    read_output();
    pp_settings.peaks =
        (uint32_t)pp_setting_count("PEAKPROF_PEAKS", DEFAULT_PEAKS, 1, PP_MAX_PEAKS);
    pp_settings.log = (uint32_t)pp_setting_count("PEAKPROF_LOG", 0, 0, PP_MAX_LOG);
    pp_settings.warmup = pp_setting_count("PEAKPROF_WARMUP", 0, 0, INT64_MAX);
    pp_settings.quiet = pp_setting_flag("PEAKPROF_QUIET");
    pp_settings.strict = pp_setting_flag("PEAKPROF_STRICT");
    pp_settings.rank = read_rank();
    read_keep();
    read_budgets();
}
