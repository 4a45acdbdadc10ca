/* SPDX-License-Identifier: MIT */
/* Hashes for keys that a file chooses. With GLib's, it could make them all collide. */
#ifndef REPORT_HASHING_H
#define REPORT_HASHING_H

#include <glib.h>

guint hash_bytes(const void *bytes, size_t size);
guint hash_text(const void *text);
/* Of the uint64_t that `key` points to. */
guint hash_word(const void *key);
/* Keys are GUINT_TO_POINTER(id). `free_value` may be NULL. */
GHashTable *table_by_id(GDestroyNotify free_value);

#endif
