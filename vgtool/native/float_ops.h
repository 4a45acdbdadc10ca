/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Floating-point operations, run by the processor's own instructions under the guest's modes. */
#ifndef PP_FLOAT_OPS_H
#define PP_FLOAT_OPS_H

#include "float_state.h"

/* Generated code stores the operands here, and loads the result from the first. */
union pp_float_operand {
    float __attribute__((vector_size(16))) halves[2];
    uint64_t bits;
    int64_t integer;
    double real;
};
extern union pp_float_operand pp_float_operands[3];
/* Kept only for the x87, and while denormals are watched. */
extern Addr pp_float_instruction;

typedef void pp_float_helper(VexGuestAMD64State *guest);

struct pp_float_op {
    pp_float_helper *run;
    unsigned operands; /* the last of the IR's; a rounding mode may come before them */
    /* VEX rounds it rightly, so the helper only raises its flags, and zeroes a denormal operand. */
    bool only_prepares;
};

/* `run` is NULL if no mode bears on the operation. */
struct pp_float_op pp_sse_op(IROp operation);
struct pp_float_op pp_x87_op(IROp operation);
/* VEX negates the addend and the result around the operation, which gives zeros and NaNs the wrong
 * sign and rounds the wrong way. These helpers undo that. */
struct pp_float_op pp_fused_op(bool is_double, bool negates_addend, bool negates_result);
/* VEX rounds twice, through a double. */
extern const struct pp_float_op pp_long_to_float;

#endif
