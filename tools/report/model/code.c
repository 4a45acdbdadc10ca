/* SPDX-License-Identifier: MIT */
/* Interning and ordering what describes code. */
#include <string.h>

#include "order.h"
#include "tools/report/util/intern.h"

const struct stack *intern_stack(const struct frame *frames, size_t count)
{
    size_t size = sizeof(struct stack) + count * sizeof(*frames);
    struct stack *stack = g_malloc0(size);
    stack->count = count;
    for (size_t i = 0; i < count; i++)
        stack->frames[i] = frames[i];
    const struct stack *interned = intern_block(stack, size, size);
    g_free(stack);
    return interned;
}

/* Padding would make equal ones differ. */
_Static_assert(sizeof(struct module) == 2 * sizeof(void *) + 16, "no padding");

const struct module *intern_module(struct module module)
{
    return intern_block(&module, sizeof(module), sizeof(module));
}

struct location *intern_location(const struct module *module, uint64_t address,
                                 const char *function)
{
    struct location location = {.address = address, .module = module, .function = function};
    return (struct location *)intern_block(&location, sizeof(location),
                                           offsetof(struct location, frames));
}

const struct stack *function_frame(const struct location *location)
{
    if (!location->bare_frame)
        ((struct location *)location)->bare_frame =
            intern_stack(&(struct frame){.function = location->function}, 1);
    return location->bare_frame;
}

const struct site *intern_site(const struct location *function, const struct location *call)
{
    /* Most places call one function. */
    if (call && call->last_site && call->last_site->function == function)
        return call->last_site;
    struct site key = {function, call};
    const struct site *site = intern_block(&key, sizeof(key), sizeof(key));
    if (call)
        ((struct location *)call)->last_site = site;
    return site;
}

static int order_modules(const struct module *a, const struct module *b)
{
    if (a == b || !a || !b)
        return ORDER(a != NULL, b != NULL);
    return FIRST_OF(strcmp(a->path, b->path), strcmp(a->build_id, b->build_id),
                    ORDER(a->size, b->size), ORDER(a->modified, b->modified));
}

int order_locations(const struct location *a, const struct location *b)
{
    if (a == b || !a || !b)
        return ORDER(a != NULL, b != NULL);
    return FIRST_OF(strcmp(a->function, b->function), order_modules(a->module, b->module),
                    ORDER(a->address, b->address));
}

int order_sites(const void *first, const void *second)
{
    const struct node *a = *(struct node *const *)first;
    const struct node *b = *(struct node *const *)second;
    return FIRST_OF(order_locations(a->site->function, b->site->function),
                    order_locations(a->site->call, b->site->call));
}
