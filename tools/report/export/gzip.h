/* SPDX-License-Identifier: MIT */
#ifndef REPORT_GZIP_H
#define REPORT_GZIP_H

#include <glib.h>

/* In gzip's format, favouring speed. */
GBytes *gzip_bytes(const void *bytes, guint size);

#endif
