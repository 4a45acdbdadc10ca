/* SPDX-License-Identifier: MIT */
#ifndef PP_PATH_PATTERN_H
#define PP_PATH_PATTERN_H

#include "base/compiler.h"

/* Expands %p, %h and %q{VAR}. Returns NULL, or what is wrong with the pattern. */
const char *pp_expand_path(const char *pattern, char *path, size_t size);

#endif
