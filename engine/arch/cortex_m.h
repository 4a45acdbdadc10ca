/* SPDX-License-Identifier: MIT */
/* A QEMU plug-in can read no register, so the driver passes 0 for the stack pointer, and returns
 * are matched by address. Addresses have no Thumb bit, and `resume` must be exact: QEMU's size of
 * an instruction near the end of a page is not. An interrupt is a signal, whose handler's
 * return is reported with EXC_RETURN as its target, before pp_signal_return. */
#ifndef PP_CORTEX_M_H
#define PP_CORTEX_M_H

enum { PP_HAS_STACK_POINTER = 0, PP_RETURN_POPS = 0 };

#endif
