/* SPDX-License-Identifier: MIT */
/* What a --function pattern means, for the tool that applies it and the program that explains it.
 */
#ifndef PP_FUNCTION_NAMES_H
#define PP_FUNCTION_NAMES_H

#include "base/text.h"

/* `ns::filter<int>` of `void ns::filter<int>(int) [clone .isra.0]`, `read` of `read@@GLIBC_2.2`. */
struct pp_span pp_plain_function_name(const char *demangled);

/* Whether it has a compiler's suffix, as `f.constprop.0`, and so means that symbol alone. */
bool pp_names_a_clone(const char *pattern);
/* Puts those last, and keeps the order otherwise: code is in the region of the first pattern that
 * matches, and `f` must not lose its clones. */
void pp_patterns_order(const char **patterns, size_t count);
/* Whether it is the rest of a function whose beginning was split off to be inlined: `f.part.0`. */
bool pp_is_split_part(const char *symbol);

/* The name of the function's region, within one of the arguments; empty if it does not match. */
struct pp_span pp_match_function(const char *pattern, const char *symbol, const char *demangled);
/* `place` is a function's `library+0xoffset`. A glob matches only if it is plainly about files, as
 * `libm.so*` and `player+*` are. */
bool pp_match_place(const char *pattern, const char *place);

#endif
