/* SPDX-License-Identifier: MIT */
/* From a frame to its caller's, by DWARF's call frame instructions. */
#ifndef PP_FRAME_RULES_H
#define PP_FRAME_RULES_H

#include "eh_frame.h"
#include "registers.h"

enum { PP_REMEMBERED_RULES = 3 };

struct pp_frame_rules {
    uint8_t base; /* the register that the frame's address is counted from */
    uint8_t kinds[PP_REGISTER_COUNT];
    uintptr_t offset;
    uintptr_t base_expression; /* where it lies; 0 if there is none */
    uintptr_t operands[PP_REGISTER_COUNT];
};

/* Too large for a small stack. */
struct pp_rules_workspace {
    struct pp_frame_rules now;
    struct pp_frame_rules common;
    struct pp_frame_rules remembered[PP_REMEMBERED_RULES];
    struct pp_registers callee;
};

/* Leaves those for `address`, in `entry`'s function, in `work->now`. False if they are unsound. */
bool pp_find_rules(struct pp_rules_workspace *work, const struct pp_frame_entry *entry,
                   uintptr_t address);
enum pp_step pp_step_by_rules(struct pp_rules_workspace *work, const struct pp_frame_entry *entry,
                              const struct pp_frame_rules *rules, struct pp_registers *registers,
                              struct pp_probe *stack);

#endif
