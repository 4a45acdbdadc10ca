/* SPDX-License-Identifier: MIT */
#include "gzip.h"

#define ZLIB_CONST
#include <zlib.h>

enum { WITH_GZIP_HEADER = 16 };

GBytes *gzip_bytes(const void *bytes, guint size)
{
    z_stream stream = {.next_in = bytes, .avail_in = size};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("no memory to compress the export");
    stream.avail_out = (uInt)deflateBound(&stream, size);
    void *packed = stream.next_out = g_malloc(stream.avail_out);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return g_bytes_new_take(packed, stream.total_out);
}

gboolean gunzip_start(const void *bytes, size_t size, void *start, guint length)
{
    z_stream stream = {.next_in = bytes,
                       .avail_in = (uInt)MIN(size, G_MAXUINT),
                       .next_out = start,
                       .avail_out = length};
    if (inflateInit2(&stream, MAX_WBITS + WITH_GZIP_HEADER) != Z_OK)
        return FALSE;
    inflate(&stream, Z_NO_FLUSH);
    inflateEnd(&stream);
    return stream.avail_out == 0;
}
