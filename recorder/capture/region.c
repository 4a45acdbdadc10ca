/* SPDX-License-Identifier: MIT */
#include "region.h"

#include <linux/errno.h>

#include "base/host.h"
#include "base/memory.h"
#include "format/warning.h"
#include "incidents.h"
#include "open.h"
#include "session.h"
#include "settings/settings.h"
#include "store.h"

enum { BUCKETS = 1024 };

static struct pp_region *buckets[BUCKETS];
static struct pp_region *regions[PP_MAX_REGIONS];
static uint32_t region_count;

static struct pp_region *find(struct pp_span name)
{
    struct pp_region *region = PP_ACQUIRE(buckets[pp_hash_text(name) % BUCKETS]);
    while (region && !pp_equals(name, region->name))
        region = region->next_in_bucket;
    return region;
}

static void note_budget(struct pp_region *region)
{
    PP_STORE(region->has_had_budget, true);
    PP_STORE(pp_session.has_had_budget, true);
}

static void apply_budget_setting(struct pp_region *region, const struct pp_budget *budget)
{
    int metric = budget->metric.length ? pp_session_find_metric(budget->metric) : 0;
    if (metric < 0)
        pp_warn(PP_WARNING_BUDGET,
                "PEAKPROF_BUDGET: the budget of \"%s\" is in %s, which this run does not measure "
                "(it measures %s).",
                pp_excerpt(budget->region).text, pp_excerpt(budget->metric).text,
                pp_session_primary_metric());
    else if (budget->metric.length == 0 && pp_session.ns_metric == 0)
        pp_warn(PP_WARNING_BUDGET,
                "PEAKPROF_BUDGET: the budget of \"%s\" is ambiguous without a unit; add ns, us or "
                "ms.",
                pp_excerpt(budget->region).text);
    else if (budget->tag.length)
        region->rates[metric] = budget;
    else
        region->budgets[metric] = budget->limit;
    note_budget(region);
}

/* Not at creation: a region may be named before the metrics are known. */
static void apply_settings(struct pp_region *region)
{
    for (size_t i = 0; i < pp_settings.budget_count && !region->has_settings; i++)
        if (pp_equals(pp_settings.budgets[i].region, region->name))
            apply_budget_setting(region, &pp_settings.budgets[i]);
    region->has_settings = true;
}

static struct pp_region *create(struct pp_span name)
{
    struct pp_region *region =
        region_count < PP_MAX_REGIONS ? pp_allocate(sizeof(*region) + name.length + 1) : NULL;
    if (!region) {
        pp_incident(region_count < PP_MAX_REGIONS ? PP_NO_MEMORY : PP_TOO_MANY_REGIONS, NULL);
        return NULL;
    }
    pp_copy(region->name, name.length + 1, name);
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        region->budgets[i] = PP_NO_BUDGET;
    region->index = region_count;
    pp_region_record(region);
    struct pp_region **bucket = &buckets[pp_hash_text(name) % BUCKETS];
    region->next_in_bucket = *bucket;
    PP_PUBLISH(regions[region_count], region);
    PP_PUBLISH(region_count, region_count + 1);
    PP_PUBLISH(*bucket, region);
    return region;
}

uint32_t pp_region_index(const char *name)
{
    struct pp_span span = {name, name ? pp_length(name, PP_MAX_REGION_NAME + 1) : 0};
    if (!name || span.length > PP_MAX_REGION_NAME) {
        pp_incident(name ? PP_NAME_TOO_LONG : PP_NULL_ARGUMENT, NULL);
        return PP_NO_REGION;
    }
    struct pp_region *region = find(span);
    if (!region) {
        pp_host_lock();
        region = find(span);
        if (!region)
            region = create(span);
        pp_host_unlock();
    }
    return region ? region->index : PP_NO_REGION;
}

struct pp_region *pp_region_at(size_t index)
{
    return index < PP_MAX_REGIONS ? PP_ACQUIRE(regions[index]) : NULL;
}

uint32_t pp_region_count(void)
{
    return PP_ACQUIRE(region_count);
}

static size_t count_rates(const struct pp_region *region)
{
    size_t count = pp_session.metric_count;
    while (count && !region->rates[count - 1])
        count--;
    return count;
}

static struct pp_region_record *new_record(const struct pp_region *region)
{
    struct pp_region_record layout = {0};
    size_t size = sizeof(layout);
    layout.budgets = pp_array_append(&size, sizeof(uint64_t), pp_session.metric_count);
    layout.incidents = pp_array_append(&size, sizeof(uint64_t), PP_INCIDENT_KINDS);
    layout.rates = pp_array_append(&size, sizeof(struct pp_rate), count_rates(region));
    layout.name = pp_array_append(&size, 1, pp_span_of(region->name).length);
    struct pp_region_record *record = PP_STORE_ADD(layout, size);
    if (!record)
        return NULL;
    __builtin_memcpy(PP_ITEMS(record, name), region->name, layout.name.count);
    PP_COPY(record->unmeasured_budget, region->unmeasured_budget);
    uint64_t *budgets = PP_ITEMS(record, budgets);
    for (size_t i = 0; i < layout.budgets.count; i++)
        budgets[i] = PP_LOAD(region->budgets[i]);
    struct pp_rate *rates = PP_ITEMS(record, rates);
    for (size_t i = 0; i < layout.rates.count; i++) {
        if (region->rates[i]) {
            rates[i].parts = region->rates[i]->limit;
            pp_copy(rates[i].tag, sizeof(rates[i].tag), region->rates[i]->tag);
        }
    }
    pp_store_publish(&record->section, PP_SECTION_REGION);
    return record;
}

bool pp_region_record(struct pp_region *region)
{
    pp_host_lock();
    if (!region->record && pp_session_open()) {
        apply_settings(region);
        PP_PUBLISH(region->record, new_record(region));
    }
    bool recorded = region->record != NULL;
    pp_host_unlock();
    return recorded;
}

static void note_unmeasured_budget(struct pp_region *region, const char *metric)
{
    PP_COPY(region->unmeasured_budget, *metric ? metric : " ");
    struct pp_region_record *record = PP_ACQUIRE(region->record);
    if (record)
        PP_COPY(record->unmeasured_budget, region->unmeasured_budget);
}

int pp_region_set_budget(struct pp_region *region, const char *metric, uint64_t limit)
{
    if (!region || !metric) {
        pp_incident(PP_NULL_ARGUMENT, region);
        return -EINVAL;
    }
    int index = pp_session_find_metric(pp_trim(pp_span_of(metric)));
    if (index < 0) {
        if (limit != PP_NO_BUDGET)
            note_unmeasured_budget(region, metric);
        return -ENOENT;
    }
    PP_STORE(region->budgets[index], limit);
    if (limit != PP_NO_BUDGET)
        note_budget(region);
    struct pp_region_record *record = PP_ACQUIRE(region->record);
    if (record)
        PP_STORE(((uint64_t *)PP_ITEMS(record, budgets))[index], limit);
    return 0;
}

static bool is_escape_of(struct pp_span text, char byte)
{
    static const char digits[] = "0123456789abcdef";
    const char escape[] = {'\\', 'x', digits[(uint8_t)byte / 16], digits[(uint8_t)byte % 16], 0};
    return pp_starts_with_word(text, escape);
}

/* Takes `name` off the start of `text`, where any of its bytes may be written as \xNN. */
static bool take_name(struct pp_span *text, const char *name)
{
    for (; *name; name++) {
        if (is_escape_of(*text, *name))
            *text = pp_skip(*text, 4);
        else if (text->length && text->start[0] == *name)
            *text = pp_skip(*text, 1);
        else
            return false;
    }
    return true;
}

static bool is_thread(struct pp_span typed, const struct pp_row_record *row)
{
    /* A thread's number is final only in the report, which knows all the others. */
    if (row->thread_serial & PP_THREAD_UNNAMED)
        return pp_starts_with_word(typed, "thread-");
    return take_name(&typed, row->thread) && typed.length == 0;
}

bool pp_region_matches(const struct pp_region *region, struct pp_span where,
                       const struct pp_row_record *row)
{
    if (!take_name(&where, region->name))
        return false;
    struct pp_span rest = pp_trim(where);
    return rest.length == 0 ||
           (rest.start[0] == '@' && (!row || is_thread(pp_trim(pp_skip(rest, 1)), row)));
}

void pp_regions_note_unused_settings(void)
{
    for (size_t i = 0; i < pp_settings.keep_count; i++)
        if (!PP_LOAD(pp_settings.keep[i].reached))
            pp_note(PP_WARNING_UNUSED_KEEP,
                    "PEAKPROF_KEEP names %s:%llu, which this process never finished.",
                    pp_excerpt(pp_settings.keep[i].where).text,
                    (unsigned long long)pp_settings.keep[i].iteration);
}

void pp_regions_forget(void)
{
    for (uint32_t i = 0; i < region_count; i++) {
        struct pp_region *region = regions[i];
        region->record = NULL;
        region->rows = region->unused_rows = region->ended_threads = NULL;
    }
}
