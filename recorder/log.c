/* SPDX-License-Identifier: MIT */
#include "log.h"

#include "base/memory.h"
#include "format/pack.h"
#include "recorder/capture/session.h"
#include "recorder/capture/store.h"
#include "settings/settings.h"

static uint32_t page_entries(void)
{
    return PP_MIN(pp_settings.log, (uint32_t)PP_LOG_PAGE_ENTRIES);
}

bool pp_log_create(struct pp_log *log, uint32_t row)
{
    uint32_t entries = page_entries();
    uint32_t pages = (pp_settings.log + entries - 1) / entries + 1;
    struct pp_log_record layout = {.row = row};
    size_t size = sizeof(layout);
    layout.entries = pp_array_append(&size, sizeof(struct pp_log_entry), entries);
    layout.values = pp_array_append(&size, pp_session.metric_count * sizeof(uint64_t), entries);
    layout.tags = pp_array_append(&size, PP_LOG_TAG_BYTES, entries);
    layout.entries.count = 0;
    if (!(log->pages = pp_allocate(pages * sizeof(void *))))
        return false;
    for (; log->page_count < pages; log->page_count++) {
        struct pp_log_record *page = PP_STORE_ADD(layout, size);
        if (!page)
            return false;
        pp_store_publish(&page->section, PP_SECTION_LOG);
        log->pages[log->page_count] = page;
    }
    return true;
}

static uint8_t *tags_of(const struct pp_log_record *page, uint32_t entry)
{
    return (uint8_t *)PP_ITEMS(page, tags) + (size_t)entry * PP_LOG_TAG_BYTES;
}

static void restart(struct pp_log_record *page, uint64_t number)
{
    const struct pp_log_entry *entries = PP_ITEMS(page, entries);
    pp_section_begin_rewrite(&page->section);
    /* Tags are the user's data, and must not linger in the file. */
    for (uint32_t i = 0; i < page->entries.count; i++)
        if (entries[i].tag_bytes)
            __builtin_memset(tags_of(page, i), 0, (size_t)entries[i].tag_bytes);
    page->entries.count = 0;
    page->page = number;
    pp_section_end_rewrite(&page->section);
}

void pp_log_clear(struct pp_log *log)
{
    for (uint32_t i = 0; i < log->page_count; i++)
        restart(log->pages[i], 0);
    log->added = 0;
}

void pp_log_add(struct pp_log *log, const struct pp_detail *detail)
{
    uint64_t number = log->added++ / page_entries();
    struct pp_log_record *page = log->pages[number % log->page_count];
    if (page->page != number)
        restart(page, number);
    uint32_t at = page->entries.count;
    uint64_t *values = (uint64_t *)PP_ITEMS(page, values) + (size_t)at * pp_session.metric_count;
    for (uint32_t i = 0; i < pp_session.metric_count; i++)
        values[i] = detail->values[i];
    struct pp_log_entry *entries = PP_ITEMS(page, entries);
    entries[at] =
        (struct pp_log_entry){detail->iteration, detail->began,
                              pp_tags_copy(detail->tags, tags_of(page, at), PP_LOG_TAG_BYTES,
                                           PP_LOG_TAG_DROPPED, detail->region)};
    PP_PUBLISH(page->entries.count, at + 1);
}
