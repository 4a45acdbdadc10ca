/* SPDX-License-Identifier: MIT */
/* The linker sends the calls of a function here; meson.build has the list. */
#ifndef PP_SEARCH_WRAP_H
#define PP_SEARCH_WRAP_H

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them */
#define PP_WRAP(type, name, parameters)                                                            \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type wrap_##name parameters __asm__("__wrap_" #name);                                          \
    type wrap_##name parameters
/* Where the target need not have it; PP_REAL() is then NULL. */
#define PP_WRAP_IF_ANY(type, name, parameters) __attribute__((weak)) PP_WRAP(type, name, parameters)
/* NOLINTEND(bugprone-macro-parentheses) */
#define PP_REAL(name) real_##name

#endif
