/* SPDX-License-Identifier: MIT */
/* What a --function pattern means, for the tool that applies it and the program that explains it.
 */
#ifndef PP_FUNCTION_NAMES_H
#define PP_FUNCTION_NAMES_H

#include "base/text.h"

/* `ns::filter<int>` of `void ns::filter<int>(int) [clone .isra.0]`, `read` of `read@@GLIBC_2.2`. */
struct pp_span pp_plain_function_name(const char *demangled);

/* The name of the function's region, within one of the arguments; empty if it does not match. */
struct pp_span pp_match_function(const char *pattern, const char *symbol, const char *demangled);

#endif
