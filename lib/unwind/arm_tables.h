/* SPDX-License-Identifier: MIT */
/* From a frame to its caller's, by the exception tables of 32-bit Arm. */
#ifndef PP_ARM_TABLES_H
#define PP_ARM_TABLES_H

#include "objects.h"
#include "registers.h"

/* Sets `*function` if the table has an entry for `address`. */
enum pp_step pp_step_by_arm_table(const struct pp_object *object, uintptr_t address,
                                  struct pp_registers *registers, struct pp_probe *stack,
                                  uintptr_t *function);

#endif
