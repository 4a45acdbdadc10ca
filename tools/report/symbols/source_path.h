/* SPDX-License-Identifier: MIT */
/* A source file's path, from the pieces that debug information holds. */
#ifndef REPORT_SOURCE_PATH_H
#define REPORT_SOURCE_PATH_H

/* `folder`, where the compiler ran, may be NULL. The result is interned and has no `.` or inner
 * `..`. It is relative only if the build made it so, as -ffile-prefix-map does. */
const char *source_path(const char *folder, const char *file);

#endif
