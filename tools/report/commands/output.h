/* SPDX-License-Identifier: MIT */
/* The files that commands write, and what they may replace. */
#ifndef REPORT_OUTPUT_H
#define REPORT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/* Keeps files that we open out of the place of a closed standard descriptor. It stays closed to
 * writes, and to the programs that we start. */
void reserve_standard_descriptors(void);
bool is_capture_file(const char *path);
/* Why no capture may be written to `path`, or NULL. */
const char *capture_obstacle(const char *path);

/* A file that takes the place of `path` only once it is whole. */
struct replacement {
    FILE *stream;
    char *path;
    char *temporary;
};

/* Each returns 0 or an errno. */
int replacement_start(struct replacement *replacement, const char *path, mode_t mode);
int replacement_finish(struct replacement *replacement);
/* Both at once. */
int replace_file(const char *path, mode_t mode, const void *bytes, size_t size);
/* Such as /dev/stdout, even where that leads to a file. */
bool names_device(const char *path);

#endif
