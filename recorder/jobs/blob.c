/* SPDX-License-Identifier: MIT */
#include "blob.h"

#include "pool.h"
#include "recorder/capture/session.h"

enum { CELL_BYTES = 252, CELLS = 1 << 17, CELLS_WITH_SAMPLES = 1 << 18 };

struct cell {
    struct pp_link link;
    char bytes[CELL_BYTES];
};

static struct pp_pool cells;

bool pp_blobs_map(void)
{
    return pp_pool_map(&cells, sizeof(struct cell),
                       pp_session.peak_nodes ? CELLS_WITH_SAMPLES : CELLS);
}

static struct cell *cell_at(uint32_t number)
{
    return pp_pool_item(&cells, number);
}

static void free_from(uint32_t *link)
{
    uint32_t first = *link;
    if (!first)
        return;
    PP_STORE(*link, 0);
    uint32_t last = first;
    while (cell_at(last)->link.next)
        last = cell_at(last)->link.next;
    pp_pool_give(&cells, first, last);
}

void pp_blob_free(struct pp_blob *blob)
{
    blob->size = 0;
    free_from(&blob->first);
}

bool pp_blob_write(struct pp_blob *blob, const void *bytes, size_t size)
{
    uint32_t *link = &blob->first;
    blob->size = 0;
    for (size_t at = 0; at < size; at += CELL_BYTES) {
        if (!*link) {
            uint32_t fresh = pp_pool_take(&cells);
            if (!fresh) {
                pp_blob_free(blob);
                return false;
            }
            PP_STORE(cell_at(fresh)->link.next, 0);
            PP_STORE(*link, fresh);
        }
        struct cell *cell = cell_at(*link);
        __builtin_memcpy(cell->bytes, (const char *)bytes + at,
                         PP_MIN(size - at, (size_t)CELL_BYTES));
        link = &cell->link.next;
    }
    free_from(link);
    blob->size = (uint32_t)size;
    return true;
}

void pp_blob_take(struct pp_blob_reader *reader, void *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        const struct cell *cell = cell_at(reader->cell);
        uint32_t length = (uint32_t)PP_MIN(size - done, (size_t)(CELL_BYTES - reader->at));
        __builtin_memcpy((char *)into + done, cell->bytes + reader->at, length);
        done += length;
        if ((reader->at += length) == CELL_BYTES)
            *reader = (struct pp_blob_reader){cell->link.next, 0};
    }
}
