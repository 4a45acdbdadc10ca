/* SPDX-License-Identifier: MIT */
/* Work whose cost is known: two instructions for each turn. */
#ifndef GATE_WORK_H
#define GATE_WORK_H

#include "../hand_counted.h"

#define TURN(turns)                                                                                \
    do {                                                                                           \
        long left = (turns) + 1;                                                                   \
        __asm__ volatile(COUNT_DOWN : "+r"(left) : : "cc");                                        \
    } while (0)

#endif
