/* SPDX-License-Identifier: MIT */
#include "histogram.h"

#include "base/host.h"
#include "format/pack.h"
#include "recorder/capture/store.h"

/* The first record holds every cost from 0 to 4 seconds in ns, at once. */
enum { FIRST_BLOCKS = 27, ALL_BLOCKS = 2 * PP_OCTAVES, UPPER_HALF = 32 };

static struct pp_histogram_record *new_record(uint32_t row, size_t blocks)
{
    size_t size = sizeof(struct pp_histogram_record);
    struct pp_histogram_record layout = {
        .row = row, .blocks = pp_array_append(&size, sizeof(struct pp_histogram_block), blocks)};
    layout.blocks.count = 0;
    struct pp_histogram_record *record = PP_STORE_ADD(layout, size);
    if (record)
        pp_store_publish(&record->section, PP_SECTION_HISTOGRAM);
    return record;
}

bool pp_histogram_create(struct pp_histogram *histogram, uint32_t row)
{
    return (histogram->records[0] = new_record(row, FIRST_BLOCKS)) != NULL;
}

void pp_histogram_clear(struct pp_histogram *histogram)
{
    __builtin_memset(histogram->counts, 0, sizeof(histogram->counts));
    for (size_t i = 0; i < PP_COUNT(histogram->records) && histogram->records[i]; i++) {
        struct pp_histogram_record *record = histogram->records[i];
        pp_section_begin_rewrite(&record->section);
        __builtin_memset(PP_ITEMS(record, blocks), 0,
                         record->blocks.count * sizeof(struct pp_histogram_block));
        PP_STORE(record->blocks.count, 0);
        pp_section_end_rewrite(&record->section);
    }
}

static uint32_t *find_counts(struct pp_histogram *histogram, unsigned first, unsigned shift)
{
    for (size_t i = 0; i < PP_COUNT(histogram->records); i++) {
        if (i && !histogram->records[i]) {
            pp_host_lock();
            histogram->records[i] =
                new_record(histogram->records[0]->row, ALL_BLOCKS - FIRST_BLOCKS);
            pp_host_unlock();
        }
        struct pp_histogram_record *record = histogram->records[i];
        if (!record)
            break;
        struct pp_histogram_block *block = PP_ITEMS(record, blocks);
        for (uint32_t left = record->blocks.count; left; left--, block++)
            if (block->first == first && block->shift == shift)
                return block->counts;
        if (i > 0 || record->blocks.count < FIRST_BLOCKS) {
            block->first = (uint16_t)first;
            block->shift = (uint16_t)shift;
            PP_PUBLISH(record->blocks.count, record->blocks.count + 1);
            return block->counts;
        }
    }
    return NULL;
}

bool pp_histogram_add(struct pp_histogram *histogram, unsigned bucket, uint64_t count)
{
    unsigned at = bucket % PP_BLOCK_BUCKETS;
    uint32_t **lower = &histogram->counts[1 + bucket / PP_BLOCK_BUCKETS];
    if (!*lower && !(*lower = find_counts(histogram, bucket - at, 0)))
        return false;
    count += (*lower)[at];
    if (count >> UPPER_HALF) {
        uint32_t *upper = find_counts(histogram, bucket - at, UPPER_HALF);
        if (!upper)
            return false;
        PP_ADD(upper[at], (uint32_t)(count >> UPPER_HALF));
    }
    PP_STORE((*lower)[at], (uint32_t)count);
    return true;
}

void pp_histogram_read(const struct pp_histogram *histogram, uint64_t sums[PP_BUCKETS])
{
    for (size_t i = 0; i < PP_COUNT(histogram->records) && histogram->records[i]; i++) {
        const struct pp_histogram_record *record = histogram->records[i];
        const struct pp_histogram_block *block = PP_ITEMS(record, blocks);
        for (uint32_t left = PP_ACQUIRE(record->blocks.count); left; left--, block++)
            for (size_t k = 0; k < PP_BLOCK_BUCKETS; k++)
                sums[block->first + k] += (uint64_t)PP_LOAD(block->counts[k]) << block->shift;
    }
}
