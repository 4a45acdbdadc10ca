/* SPDX-License-Identifier: MIT */
/* One copy of each name and stack, so that pointers can be compared. */
#ifndef REPORT_INTERN_H
#define REPORT_INTERN_H

#include "basics.h"

enum { MAX_NAME_BYTES = 16384 };

const char *intern(const char *text);
/* `text` need not end within `size`. Past MAX_NAME_BYTES it is cut, and ends in an ellipsis. */
const char *intern_field(const char *text, size_t size);
#define INTERN_ARRAY(array) intern_field(array, sizeof(array))
const char *intern_format(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* `path` is interned or NULL, and so is the result. */
const char *without_folder(const char *path);
/* The one copy of `size` bytes, of which the first `key_size` tell it from others. */
const void *intern_block(const void *bytes, size_t size, size_t key_size);
/* Makes the table in a static variable, if need be. Its keys are interned, and so may be what its
 * values point to: it is forgotten with them. */
GHashTable *intern_cache(GHashTable **cache, GDestroyNotify free_value);

/* For a fuzzer, between inputs: nothing interned may be in use. */
void intern_forget(void);

#endif
