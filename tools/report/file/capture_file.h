/* SPDX-License-Identifier: MIT */
/* Between a capture file and the model. */
#ifndef REPORT_CAPTURE_FILE_H
#define REPORT_CAPTURE_FILE_H

#include "tools/report/model/model.h"

/* `sysroot` may be NULL. Symbol tables are cached, so reading again is cheap. */
struct capture *capture_read(const char *path, const char *sysroot, GError **error);
/* Quickly, and only its warnings, its modules and its regions' figures. */
struct capture *capture_read_without_code(const char *path, GError **error);
struct capture *capture_parse(const void *bytes, size_t size, const char *sysroot, GError **error);

/* Where peakprof-run keeps the waits of the captures in `folder`, until it has merged them. For
 * g_free(). */
char *waits_folder_in(const char *folder);
char *waits_file_in(const char *folder, uint64_t process_id);

/* Packed, and with the names of its code. */
GBytes *capture_pack(const struct capture *capture);

#endif
