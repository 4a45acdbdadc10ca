/* SPDX-License-Identifier: MIT */
/* The text of source files.
 *
 * A capture may come from anyone, so its paths are never opened on its word. A file is read only if
 * its name is a source file's, and either it lies in a folder that the user named, or the debug
 * information of the very binary that ran, here on this machine, names it. */
#ifndef REPORT_SOURCES_H
#define REPORT_SOURCES_H

#include "tools/report/model/model.h"

struct source {
    const char *problem; /* "is missing" and the like; NULL if `lines` can be trusted */
    GPtrArray *lines;    /* raw text; NULL if it was not read. It is read if it is only too new. */
};

/* Either may be NULL. Both must last. */
void sources_configure(const char *sysroot, char *const *folders);
/* `file` is that of a frame at `place`. Cached, and never freed. */
const struct source *source_find(const char *file, const struct location *place);
/* The frame's line, or NULL if it cannot be trusted. */
const char *source_line(const struct frame *frame, const struct location *place);

#endif
