/* SPDX-License-Identifier: MIT */
/* Sanitizers whose shadow memory lies where Valgrind does. */
#ifndef PP_SANITIZER_H
#define PP_SANITIZER_H

/* Each says why Valgrind cannot run the program and what to do, or returns NULL. */
const char *pp_sanitizer_in_file(const char *path);
const char *pp_sanitizer_in_process(void);

#endif
