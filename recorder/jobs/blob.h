/* SPDX-License-Identifier: MIT */
/* Bytes that a job carries between its visits, in small cells that all jobs share. No lock. */
#ifndef PP_BLOB_H
#define PP_BLOB_H

#include "base/compiler.h"

/* All zeros is an empty one. */
struct pp_blob {
    uint32_t first;
    uint32_t size;
};

struct pp_blob_reader {
    uint32_t cell;
    uint32_t at;
};

/* Takes the lock, the first time. */
bool pp_blobs_map(void);
/* Replaces what it holds. False, and empty, if the cells are used up. */
bool pp_blob_write(struct pp_blob *blob, const void *bytes, size_t size);
void pp_blob_free(struct pp_blob *blob);
/* The next `size` bytes, which must be there. */
void pp_blob_take(struct pp_blob_reader *reader, void *into, size_t size);

PP_INLINE uint32_t pp_blob_read(const struct pp_blob *blob, void *into)
{
    pp_blob_take(&(struct pp_blob_reader){blob->first, 0}, into, blob->size);
    return blob->size;
}

#endif
