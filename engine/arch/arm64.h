/* SPDX-License-Identifier: MIT */
/* A call puts its return address into the link register, and leaves the stack pointer alone. The
 * driver reports `br x30`, with which longjmp may end, as a return. */
#ifndef PP_ARM64_H
#define PP_ARM64_H

enum { PP_HAS_STACK_POINTER = 1, PP_RETURN_POPS = 0 };

#endif
