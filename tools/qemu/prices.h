/* SPDX-License-Identifier: MIT */
/* Cycles for each class of instruction: those of Arm's Cortex-M4 manual, or a user's. */
#ifndef PP_QEMU_PRICES_H
#define PP_QEMU_PRICES_H

#include <stdint.h>
#include <stdio.h>

#define TARGET_NAME "cortex-m4"

enum price {
    PRICE_PLAIN,
    PRICE_MULTIPLY,
    PRICE_DIVIDE,
    PRICE_LOAD,
    PRICE_STORE,
    PRICE_STORE_INDEXED,
    PRICE_PIPELINED,
    PRICE_ADDRESS_STALL,
    PRICE_MULTIPLE,
    PRICE_WORD,
    PRICE_BRANCH,
    PRICE_TABLE_BRANCH,
    PRICE_REFILL,
    PRICE_IT,
    PRICE_IT_FOLDED,
    PRICE_SPECIAL,
    PRICE_BARRIER,
    PRICE_FLOAT,
    PRICE_FLOAT_MOVE_PAIR,
    PRICE_FLOAT_MULTIPLY_ADD,
    PRICE_FLOAT_DIVIDE,
    PRICE_FLOAT_STALL,
    PRICE_INTERRUPT_ENTRY,
    PRICE_INTERRUPT_RETURN,
    PRICE_TAIL_CHAIN,
    PRICE_FLOAT_CONTEXT,
    PRICE_FLASH_WAIT,
    PRICE_FLASH_LINE_WAIT,
    PRICE_FLASH_LINE_BYTES,
    PRICE_FLASH_END,
    PRICES
};

extern uint32_t prices[PRICES];

/* Follows PEAKPROF_MODEL. Returns NULL, or what is wrong. */
char *prices_load(void);
const char *prices_name(void);
uint64_t prices_digest(void);
void prices_print(FILE *file);

#endif
