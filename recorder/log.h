/* SPDX-License-Identifier: MIT */
/* A row's last iterations, in a ring of pages. A page only grows until it is reused, so a reader
 * never sees half an entry. */
#ifndef PP_LOG_H
#define PP_LOG_H

#include "ranked.h"

struct pp_log {
    struct pp_log_record **pages;
    uint32_t page_count;
    uint64_t added;
};

/* The caller holds the lock. */
bool pp_log_create(struct pp_log *log, uint32_t row);
void pp_log_clear(struct pp_log *log);
void pp_log_add(struct pp_log *log, const struct pp_detail *detail);

#endif
