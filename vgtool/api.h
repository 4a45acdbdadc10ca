/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The requests that libpeakprof makes. */
#ifndef PP_API_H
#define PP_API_H

#include "vgtool/core/core.h"

/* False if the request is not one of them. */
bool pp_api_request(const UWord *arguments, UWord *result);
/* True unless a program with the library is leaving without having run its destructors. */
bool pp_api_is_at_rest(void);

#endif
