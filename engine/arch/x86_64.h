/* SPDX-License-Identifier: MIT */
/* A call pushes its return address, and the return pops it. */
#ifndef PP_X86_64_H
#define PP_X86_64_H

enum { PP_HAS_STACK_POINTER = 1, PP_RETURN_POPS = 8 };

#endif
