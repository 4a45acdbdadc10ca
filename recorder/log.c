/* SPDX-License-Identifier: MIT */
/* A ring of pages. A page only grows until it is reused, so a reader never sees half an entry. */
#include "format/pack.h"
#include "row.h"
#include "session.h"
#include "settings/settings.h"
#include "store.h"

static uint32_t page_entries(void)
{
    return PP_MIN(pp_settings.log, (uint32_t)PP_LOG_PAGE_ENTRIES);
}

static size_t entry_words(void)
{
    return PP_LOG_ENTRY_WORDS(pp_session.description.metric_count);
}

bool pp_log_create(struct pp_row *row)
{
    uint32_t pages = (pp_settings.log + page_entries() - 1) / page_entries() + 1;
    if (!(row->log = pp_allocate(pages * sizeof(void *))))
        return false;
    for (; row->log_pages < pages; row->log_pages++) {
        struct pp_log_record *page =
            pp_store_add(sizeof(*page) + page_entries() * entry_words() * 8);
        if (!page)
            return false;
        page->row = row->record->section.id;
        pp_store_publish(&page->section, PP_SECTION_LOG);
        row->log[row->log_pages] = page;
    }
    return true;
}

static void restart(struct pp_log_record *page, uint64_t number)
{
    pp_section_begin_rewrite(&page->section);
    page->count = 0;
    page->page = number;
    pp_section_end_rewrite(&page->section);
}

void pp_log_clear(struct pp_row *row)
{
    for (uint32_t i = 0; i < row->log_pages; i++)
        restart(row->log[i], 0);
    row->logged = 0;
}

void pp_log_add(struct pp_row *row, uint64_t iteration, uint64_t began, const uint64_t *values,
                const struct pp_tags *tags)
{
    uint64_t number = row->logged++ / page_entries();
    struct pp_log_record *page = row->log[number % row->log_pages];
    if (page->page != number)
        restart(page, number);
    uint32_t metrics = pp_session.description.metric_count;
    uint64_t *entry = page->entries + page->count * entry_words();
    entry[PP_LOG_ITERATION] = iteration;
    entry[PP_LOG_BEGAN] = began;
    for (uint32_t i = 0; i < metrics; i++)
        entry[PP_LOG_VALUES + i] = values[i];
    entry[PP_LOG_TAG_SIZE] = pp_tags_copy(tags, (uint8_t *)(entry + PP_LOG_VALUES + metrics),
                                          PP_LOG_TAG_BYTES, PP_LOG_TAG_DROPPED);
    PP_PUBLISH(page->count, page->count + 1);
}
