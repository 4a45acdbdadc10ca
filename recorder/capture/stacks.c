/* SPDX-License-Identifier: MIT */
#include "stacks.h"

#include "base/memory.h"
#include "base/text.h"
#include "incidents.h"
#include "store.h"

enum { MAX_STACKS = 65536, BUCKETS = 4096 };

struct stack {
    struct stack *next;
    const struct pp_stack_record *record;
};

static struct stack *stacks[BUCKETS];
static uint32_t stack_count;

uint32_t pp_stack_id(const pp_code *frames, size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++)
        hash = pp_hash_step(hash, frames[i]);
    struct stack **bucket = &stacks[hash % BUCKETS];
    size_t bytes = count * sizeof(*frames);
    for (const struct stack *stack = *bucket; stack; stack = stack->next)
        if (stack->record->frames.count == count &&
            pp_same_bytes(PP_ITEMS(stack->record, frames), frames, bytes))
            return stack->record->section.id;

    size_t size = sizeof(struct pp_stack_record);
    struct pp_stack_record layout = {.frames = pp_array_append(&size, sizeof(*frames), count)};
    struct stack *stack = stack_count < MAX_STACKS ? pp_allocate(sizeof(*stack)) : NULL;
    struct pp_stack_record *record = stack ? PP_STORE_ADD(layout, size) : NULL;
    if (!record) {
        pp_incident(stack_count < MAX_STACKS ? PP_NO_MEMORY : PP_TOO_MANY_STACKS, NULL);
        return 0;
    }
    __builtin_memcpy(PP_ITEMS(record, frames), frames, bytes);
    pp_store_publish(&record->section, PP_SECTION_STACK);
    *stack = (struct stack){*bucket, record};
    *bucket = stack;
    stack_count++;
    return record->section.id;
}

void pp_stacks_forget(void)
{
    __builtin_memset(stacks, 0, sizeof(stacks));
    stack_count = 0;
}
