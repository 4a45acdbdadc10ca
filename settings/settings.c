/* SPDX-License-Identifier: MIT */
#include "settings.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/process.h"
#include "format/warning.h"
#include "path_pattern.h"
#include "spelling.h"

enum { MAX_BUDGETS = 4096 };

struct pp_settings pp_settings;

/* The gate goes by this. */
static enum pp_warning warning_for(enum pp_setting setting)
{
    switch (setting) {
    case PP_SETTING_BUDGET:
        return PP_WARNING_BUDGET;
    case PP_SETTING_BACKEND:
    case PP_SETTING_STRICT:
    case PP_SETTING_WARMUP:
    case PP_SETTING_EVENTS:
    case PP_SETTING_MODEL:
    case PP_SETTING_CACHE:
        return PP_WARNING_SETTING;
    default:
        return PP_WARNING_DETAIL_SETTING;
    }
}

static void *allocate_for(enum pp_setting setting, size_t size)
{
    void *memory = pp_allocate(size);
    if (!memory)
        pp_warn(warning_for(setting), "no memory to read %s, so it is ignored.",
                pp_setting_name(setting));
    return memory;
}

struct pp_span pp_setting_typed(enum pp_setting setting)
{
    return pp_trim(pp_span_of(pp_host_getenv(pp_setting_name(setting))));
}

const char *pp_setting_text(enum pp_setting setting)
{
    struct pp_span value = pp_setting_typed(setting);
    char *copy = value.length ? allocate_for(setting, value.length + 1) : NULL;
    if (copy)
        pp_copy(copy, value.length + 1, value);
    return copy ? copy : pp_setting_table[setting].text;
}

bool pp_setting_flag(enum pp_setting setting)
{
    const struct pp_setting_entry *entry = &pp_setting_table[setting];
    struct pp_span value = pp_setting_typed(setting);
    int flag = pp_parse_flag(value);
    if (flag < 0 && value.length)
        pp_warn(warning_for(setting), "%s=%s is unknown; valid values: 0, 1. Using %u.",
                entry->name, pp_excerpt(value).text, (unsigned)entry->fallback);
    return flag < 0 ? entry->fallback != 0 : flag > 0;
}

unsigned pp_setting_choice(enum pp_setting setting)
{
    const struct pp_setting_entry *entry = &pp_setting_table[setting];
    struct pp_span value = pp_setting_typed(setting);
    int index = value.length ? pp_parse_choice(value, entry->text) : 0;
    struct pp_span rest = pp_span_of(entry->text);
    if (index < 0)
        pp_warn(warning_for(setting), "%s=%s is unknown; valid values: %s. Using %s.", entry->name,
                pp_excerpt(value).text, entry->text, pp_excerpt(pp_split(&rest, ",")).text);
    return (unsigned)PP_MAX(index, 0);
}

static struct pp_span without_unit(struct pp_span value, const char *unit)
{
    size_t length = pp_span_of(unit).length;
    if (unit && value.length > length && pp_is_word(pp_skip(value, value.length - length), unit))
        value.length -= length;
    return value;
}

uint64_t pp_setting_count(enum pp_setting setting)
{
    const struct pp_setting_entry *entry = &pp_setting_table[setting];
    struct pp_span value = pp_setting_typed(setting);
    if (value.length == 0 || (entry->fallback == 0 && pp_parse_flag(value) == 0))
        return entry->fallback;
    uint64_t count = 0;
    const char *problem = pp_parse_count(without_unit(value, entry->unit), &count);
    if (!problem && count >= entry->min && count <= entry->max)
        return count;
    pp_warn(warning_for(setting), "%s=%s: %s; valid values: %llu to %llu. Using %llu.", entry->name,
            pp_excerpt(value).text, problem ? problem : "out of range",
            (unsigned long long)entry->min, (unsigned long long)entry->max,
            (unsigned long long)entry->fallback);
    return entry->fallback;
}

static const char *read_output(void)
{
    static char expanded[PP_PATH_SIZE];
    const char *pattern = pp_setting_text(PP_SETTING_OUTPUT);
    const char *problem = pp_expand_path(pattern, expanded, sizeof(expanded));
    if (!problem)
        return pattern;
    const char *fallback = pp_setting_table[PP_SETTING_OUTPUT].text;
    pp_warn(PP_WARNING_DETAIL_SETTING, "PEAKPROF_OUTPUT=%s: %s. Using %s.",
            pp_excerpt(pp_span_of(pattern)).text, problem, fallback);
    return fallback;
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
        pp_warn(PP_WARNING_DETAIL_SETTING,
                "PEAKPROF_KEEP: ignoring \"%s\"; expected REGION:ITERATION or "
                "REGION@THREAD:ITERATION, as in step:412,step@control:7.",
                pp_excerpt(entry).text);
    return false;
}

static void read_keep(void)
{
    struct pp_span list = pp_span_of(pp_setting_text(PP_SETTING_KEEP));
    pp_settings.keep =
        list.length ? allocate_for(PP_SETTING_KEEP, PP_MAX_KEPT * sizeof(*pp_settings.keep)) : NULL;
    for (struct pp_keep_setting keep = {0}; pp_settings.keep && next_keep(&list, &keep);) {
        if (pp_settings.keep_count == PP_MAX_KEPT) {
            pp_warn(PP_WARNING_DETAIL_SETTING,
                    "PEAKPROF_KEEP: ignoring the entries past the limit of 1,024.");
            break;
        }
        pp_settings.keep[pp_settings.keep_count++] = keep;
    }
}

static void read_budgets(void)
{
    struct pp_span list = pp_span_of(pp_setting_text(PP_SETTING_BUDGET));
    pp_settings.budgets =
        list.length ? allocate_for(PP_SETTING_BUDGET, MAX_BUDGETS * sizeof(struct pp_budget))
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
            pp_warn(PP_WARNING_BUDGET, "PEAKPROF_BUDGET: ignoring \"%s\": %s.",
                    pp_excerpt(text).text, problem);
    }
}

void pp_anchor_path(char path[PP_PATH_SIZE], const char *name)
{
    if (name[0] == '/')
        pp_copy(path, PP_PATH_SIZE, pp_span_of(name));
    else
        pp_format(path, PP_PATH_SIZE, "%s/%s", pp_settings.folder, name);
}

void pp_settings_note_start(void)
{
    pp_working_folder(pp_settings.folder);
    pp_settings.started_ns = pp_wall_clock_ns();
    pp_settings.run_id = pp_unique_id();
}

void pp_settings_read(void)
{
    pp_settings.output = read_output();
    pp_settings.live_folder = pp_setting_text(PP_SETTING_LIVE_DIR);
    pp_settings.peaks = (uint32_t)pp_setting_count(PP_SETTING_PEAKS);
    pp_settings.log = (uint32_t)pp_setting_count(PP_SETTING_LOG);
    pp_settings.warmup = pp_setting_count(PP_SETTING_WARMUP);
    pp_settings.quiet = pp_setting_flag(PP_SETTING_QUIET);
    pp_settings.strict = pp_setting_flag(PP_SETTING_STRICT);
    pp_settings.copier = (enum pp_copier_choice)pp_setting_choice(PP_SETTING_COPIER);
    read_keep();
    read_budgets();
}

void pp_settings_check_names(char *const *environment)
{
    /* peakprof-run sets both, and its report says it once for all its processes. */
    bool is_reported = pp_settings.quiet && pp_setting_typed(PP_SETTING_RUN).length;
    for (struct pp_unknown_setting each; pp_next_unknown_setting(&environment, &each);)
        (is_reported ? pp_note : pp_warn)(
            each.is_near ? warning_for(each.nearest) : PP_WARNING_DETAIL_SETTING,
            PP_UNKNOWN_SETTING_FORMAT, pp_excerpt(each.name).text, pp_setting_name(each.nearest));
}
