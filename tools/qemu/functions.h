/* SPDX-License-Identifier: MIT */
/* The firmware's functions, as the engine knows them. */
#ifndef PP_QEMU_FUNCTIONS_H
#define PP_QEMU_FUNCTIONS_H

#include "engine/driver.h"
#include "firmware.h"

struct function {
    struct pp_function base;
    uint32_t start;
    uint32_t end;
    const char *name;  /* NULL if it has no symbol */
    char *region_name; /* of a PP_FUNCTION_REGION */
    uint32_t region;   /* PP_NO_REGION until its first call */
    unsigned tasks;    /* that have started in it */
    bool lacks_beginning;
    bool handles_interrupts;
    bool handles_faults;
    bool is_pointed_to; /* it is in the vector table, and the file has its address elsewhere too */
    bool is_called_by_pointer;
    bool has_interrupted;
};

/* Also fills in the part of pp_driver that is about code. `patterns` are those of --function. */
void functions_start(const struct firmware *firmware, const char *path, const GPtrArray *patterns);
/* NULL unless one starts there. */
struct function *function_at(uint32_t address);
/* Never NULL. */
struct function *function_around(uint32_t address);

#endif
