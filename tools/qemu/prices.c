/* SPDX-License-Identifier: MIT */
#include "prices.h"

#include <glib.h>
#include <string.h>

#include "base/files.h"
#include "settings/cost_table.h"
#include "settings/table.h"

/* So that the price of a whole block fits in 32 bits. */
enum { MOST_CYCLES = 10000 };

static const struct {
    const char *name;
    uint32_t standard;
    const char *meaning;
} entries[PRICES] = {
    [PRICE_PLAIN] = {"plain", 1, "arithmetic, logic, moves, hints"},
    [PRICE_MULTIPLY] = {"multiply", 1, "also long, accumulating and DSP multiplies"},
    [PRICE_DIVIDE] = {"divide", 12, "2 to 12, by the operands"},
    [PRICE_LOAD] = {"load", 2, "of one register"},
    [PRICE_STORE] = {"store", 1, "with an immediate offset"},
    [PRICE_STORE_INDEXED] = {"store_indexed", 2, "with a register offset, or exclusive"},
    [PRICE_PIPELINED] = {"pipelined", 1, "those three, after a load that is not their address"},
    [PRICE_ADDRESS_STALL] = {"address_stall", 1, "more, if the address was computed just before"},
    [PRICE_MULTIPLE] = {"multiple", 1, "LDM, STM, PUSH, POP, LDRD, STRD and the FPU's transfers"},
    [PRICE_WORD] = {"word", 1, "more, for each word of those"},
    [PRICE_BRANCH] = {"branch", 1, "also a call or a return"},
    [PRICE_TABLE_BRANCH] = {"table_branch", 2, "TBB and TBH"},
    [PRICE_REFILL] = {"refill", 2, "more, whenever a branch is taken, and for ISB"},
    [PRICE_IT] = {"it", 1, "IT"},
    [PRICE_IT_FOLDED] = {"it_folded", 0, "IT after a 16-bit instruction"},
    [PRICE_SPECIAL] = {"special", 2, "MRS, MSR and CPS"},
    [PRICE_BARRIER] = {"barrier", 1, "DMB, DSB and ISB"},
    [PRICE_FLOAT] = {"float", 1, "add, multiply, compare, convert, move"},
    [PRICE_FLOAT_MOVE_PAIR] = {"float_move_pair", 2, "VMOV of two core registers"},
    [PRICE_FLOAT_MULTIPLY_ADD] = {"float_multiply_add", 3, "fused or not"},
    [PRICE_FLOAT_DIVIDE] = {"float_divide", 14, "also a square root"},
    [PRICE_FLOAT_STALL] = {"float_stall", 1, "more, if an operand was computed just before"},
    [PRICE_INTERRUPT_ENTRY] = {"interrupt_entry", 12, "up to the handler's first instruction"},
    [PRICE_INTERRUPT_RETURN] = {"interrupt_return", 10, "after its last"},
    [PRICE_TAIL_CHAIN] = {"tail_chain", 6, "in place of a return and the next entry"},
    [PRICE_FLOAT_CONTEXT] = {"float_context", 17, "to save the FPU's registers, and to restore"},
    [PRICE_FLASH_WAIT] = {"flash_wait", 0, "wait states of a refill or a load from flash"},
    [PRICE_FLASH_LINE_WAIT] = {"flash_line_wait", 0, "the same for running into the next line"},
    [PRICE_FLASH_LINE_BYTES] = {"flash_line_bytes", 16, "the size of a line"},
    [PRICE_FLASH_END] = {"flash_end", 0x10000000, "flash lies below this address"},
};

uint32_t prices[PRICES];
static char *table_name;

static const char *set_price(struct pp_span name, uint32_t count, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < PRICES; i++) {
        if (!pp_is_word(name, entries[i].name))
            continue;
        if (count > MOST_CYCLES && i != PRICE_FLASH_END)
            return "the count is past the limit of 10,000";
        if (count == 0 && i == PRICE_FLASH_LINE_BYTES)
            return "a line cannot be empty";
        prices[i] = count;
        return NULL;
    }
    return "firmware has no price of this name; start from `peakprof-run --target " TARGET_NAME
           " --dump-prices`";
}

char *prices_load(void)
{
    for (size_t i = 0; i < PRICES; i++)
        prices[i] = entries[i].standard;
    g_autofree char *path = g_strdup(g_getenv(pp_setting_name(PP_SETTING_MODEL)));
    if (!path || !*g_strstrip(path) || pp_is_word(pp_span_of(path), TARGET_NAME))
        return NULL;
    g_autofree char *text = g_malloc(PP_MAX_TABLE_BYTES + 2);
    long size = pp_file_read_text(path, text, PP_MAX_TABLE_BYTES + 2);
    if (size < 0 || size > PP_MAX_TABLE_BYTES)
        return g_strdup_printf("PEAKPROF_MODEL=%s is neither " TARGET_NAME
                               " nor a table that can be read (%s)",
                               path, size < 0 ? g_strerror((int)-size) : "the limit is 1 MiB");
    unsigned line;
    const char *problem =
        pp_table_parse((struct pp_span){text, (size_t)size}, set_price, NULL, &line);
    table_name = g_path_get_basename(path);
    return problem ? g_strdup_printf("%s:%u: %s", path, line, problem) : NULL;
}

const char *prices_name(void)
{
    return table_name ? table_name : TARGET_NAME;
}

uint64_t prices_digest(void)
{
    uint64_t digest = 1;
    for (size_t i = 0; i < PRICES; i++)
        digest = pp_hash_step(digest, prices[i]);
    return digest;
}

void prices_print(FILE *file)
{
    fputs("# Cycles of a Cortex-M4. Edit, and name this file in PEAKPROF_MODEL.\n", file);
    for (size_t i = 0; i < PRICES; i++)
        fprintf(file, "%-9u %-18s # %s\n", prices[i], entries[i].name, entries[i].meaning);
}
