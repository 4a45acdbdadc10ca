/* SPDX-License-Identifier: MIT */
/* Interning what describes code. */
#include "model.h"
#include "tools/report/util/intern.h"

const struct stack *intern_stack(const struct frame *frames, size_t count)
{
    size_t size = sizeof(struct stack) + count * sizeof(*frames);
    struct stack *stack = g_malloc0(size);
    stack->count = count;
    for (size_t i = 0; i < count; i++)
        stack->frames[i] = frames[i];
    return intern_block(stack, size);
}

/* Padding would make equal ones differ. */
_Static_assert(sizeof(struct module) == 2 * sizeof(void *) + 16, "no padding");

const struct module *intern_module(struct module module)
{
    return intern_block(g_memdup2(&module, sizeof(module)), sizeof(module));
}

struct location *intern_location(const struct module *module, uint64_t address,
                                 const char *function)
{
    struct location location = {.address = address, .module = module, .function = function};
    return (struct location *)intern_block(g_memdup2(&location, sizeof(location)),
                                           offsetof(struct location, frames));
}

const struct site *intern_site(const struct location *function, const struct location *call)
{
    return intern_block(g_memdup2(&(struct site){function, call}, sizeof(struct site)),
                        sizeof(struct site));
}
