/* SPDX-License-Identifier: MIT */
#ifndef REPORT_GZIP_H
#define REPORT_GZIP_H

#include <glib.h>

/* In gzip's format, favouring speed. */
GBytes *gzip_bytes(const void *bytes, guint size);
/* False unless the bytes are gzip, and fill `start`. */
gboolean gunzip_start(const void *bytes, size_t size, void *start, guint length);

#endif
