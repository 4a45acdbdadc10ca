/* SPDX-License-Identifier: MIT */
/* The copier's executable file, so that a static program or a lone library needs nothing else. */
#ifndef PP_COPIER_IMAGE_H
#define PP_COPIER_IMAGE_H

#include "base/compiler.h"

extern PP_HIDDEN const unsigned char pp_copier_image[];
extern PP_HIDDEN const size_t pp_copier_image_size;

#endif
