/* SPDX-License-Identifier: MIT */
/* The state of writing one capture, shared by writer.c and code_writer.c. */
#ifndef REPORT_WRITING_H
#define REPORT_WRITING_H

#include "layout.h"
#include "tools/report/model/model.h"

struct writer {
    const struct capture *capture;
    GString *bytes;
    uint32_t last_id;
    /* The ids of what is written already: */
    GHashTable *code;      /* by a stack, or a location */
    GHashTable *frames;    /* by the stack of that one frame */
    GHashTable *modules;   /* their indices */
    GHashTable *origins;   /* by an interned description, and by one of the rank alone */
    GHashTable *regions;   /* by region_key(), and by the name alone */
    const char *test_case; /* of the region that is being written */
};

static inline uint32_t id_of(GHashTable *table, const void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

/* Each takes the record, and returns its id. */
uint32_t emit(struct writer *writer, void *record);
uint32_t emit_once(struct writer *writer, GHashTable *table, const void *key, void *record);

pp_code write_name(struct writer *writer, const char *function);
/* With its frames; 0 for NULL. */
pp_code write_location(struct writer *writer, const struct location *location);
/* 0 if it has no frames. */
uint32_t write_stack(struct writer *writer, const struct stack *stack);

#endif
