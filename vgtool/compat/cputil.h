/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The requests of cputil. */
#ifndef PP_CPUTIL_H
#define PP_CPUTIL_H

#include "vgtool/core/core.h"

/* False if the request is not one of them. */
bool pp_cputil_request(const UWord *arguments, UWord *result);

#endif
