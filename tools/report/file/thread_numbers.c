/* SPDX-License-Identifier: MIT */
/* Numbers that mean the same thread in every run. */
#include <string.h>

#include "reading.h"
#include "tools/report/model/order.h"

static bool is_unnamed(const struct thread *thread)
{
    return thread->serial != UINT32_MAX && thread->serial & PP_THREAD_UNNAMED;
}

static int order_by_number(const void *first, const void *second)
{
    return strverscmp((*(struct thread *const *)first)->name,
                      (*(struct thread *const *)second)->name);
}

static int order_by_creation(const void *first, const void *second)
{
    int order =
        ORDER((*(struct thread *const *)first)->serial, (*(struct thread *const *)second)->serial);
    return order ? order : order_by_number(first, second);
}

/* A run numbers its unnamed threads as they first measure, which is a race. In the order of their
 * creation, a number means the same thread in every run. */
void renumber_unnamed_threads(struct capture *capture)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) by_number = g_ptr_array_new();
    FOR_EACH (const struct region, region, capture->regions)
        FOR_EACH (struct thread, thread, region->threads)
            if (is_unnamed(thread) && g_hash_table_add(names, (void *)thread->name))
                g_ptr_array_add(by_number, thread);
    g_autoptr(GPtrArray) by_creation = g_ptr_array_copy(by_number, NULL, NULL);
    g_ptr_array_sort(by_number, order_by_number);
    g_ptr_array_sort(by_creation, order_by_creation);
    for (guint i = 0; i < by_number->len; i++)
        g_hash_table_insert(names, (void *)((struct thread *)by_creation->pdata[i])->name,
                            (void *)((struct thread *)by_number->pdata[i])->name);
    FOR_EACH (const struct region, region, capture->regions)
        FOR_EACH (struct thread, thread, region->threads)
            if (is_unnamed(thread))
                thread->name = g_hash_table_lookup(names, thread->name);
}

void number_threads(struct region *region)
{
    FOR_EACH (struct thread, thread, region->threads)
        thread->ordinal = thread->serial;
    g_ptr_array_sort(region->threads, order_threads);
    const struct thread *last = NULL;
    FOR_EACH (struct thread, thread, region->threads) {
        bool alike = last && last->rank == thread->rank && last->name == thread->name;
        thread->ordinal = alike ? last->ordinal + 1 : 0;
        last = thread;
    }
}
