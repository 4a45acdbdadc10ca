/* SPDX-License-Identifier: MIT */
/* Finding a function's entry in .eh_frame. */
#ifndef PP_EH_FRAME_H
#define PP_EH_FRAME_H

#include "byte_reader.h"
#include "objects.h"

struct pp_frame_entry {
    uintptr_t start;
    uintptr_t end;
    uint64_t code_unit;
    uint64_t data_unit;
    uint64_t return_register;
    bool is_signal; /* the code that a handler returns to */
    struct pp_bytes common_rules;
    struct pp_bytes rules;
    const uint8_t *common_record; /* these two reach from their length to their rules' end */
    const uint8_t *record;
};

/* Indexes the table of a program that has no index, as a static one. Under the lock. */
void pp_eh_frame_start(void);
/* False if no sound entry covers `address`. Safe in a signal handler. */
bool pp_eh_frame_find(const struct pp_object *object, uintptr_t address,
                      struct pp_frame_entry *entry);
/* Of the bytes that now lie where `entry` was read from; 0 unless `object` has them all. */
uint64_t pp_eh_frame_digest(const struct pp_object *object, const struct pp_frame_entry *entry);

#endif
