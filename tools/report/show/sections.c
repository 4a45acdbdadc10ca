/* SPDX-License-Identifier: MIT */
#include "sections.h"

#include <stdlib.h>
#include <string.h>

char *section_text(const struct view *view, const struct topic *topic,
                   void (*print)(const struct view *view, const struct topic *topic))
{
    char *text = NULL;
    size_t size;
    struct view inner = *view;
    if (!(inner.out = open_memstream(&text, &size)))
        g_error("out of memory");
    print(&inner, topic);
    fclose(inner.out);
    return text;
}

guint count_lines(const char *text)
{
    guint count = 0;
    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

static void print_lines(FILE *out, const char *text, guint count)
{
    for (const char *end; count-- && (end = strchr(text, '\n')); text = end + 1)
        fwrite(text, 1, (size_t)(end + 1 - text), out);
}

static void share_room(guint room, const struct section *sections, size_t count,
                       const guint *wanted, guint *given)
{
    for (unsigned rank = 0; rank < 2 * count; rank++) {
        for (size_t i = 0; i < count; i++) {
            guint least = sections[i].least ? MIN(sections[i].least, wanted[i]) : wanted[i];
            guint more = 0;
            if (sections[i].rank == rank && least <= room)
                more = least;
            else if (sections[i].spare_rank == rank && given[i])
                more = MIN(wanted[i] - given[i], room);
            given[i] += more;
            room -= more;
        }
    }
}

void print_sections(const struct view *view, struct topic topic, const struct section *sections,
                    size_t count)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(free);
    guint *wanted = g_new(guint, count);
    guint *given = g_new0(guint, count);
    topic.room = UINT_MAX;
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(texts, section_text(view, &topic, sections[i].print));
        wanted[i] = count_lines(texts->pdata[i]);
    }
    share_room(view->region_lines, sections, count, wanted, given);
    for (size_t i = 0; i < count; i++) {
        /* It may have a better way to be short than to lose its end. */
        if (given[i] && given[i] < wanted[i]) {
            topic.room = given[i];
            free(texts->pdata[i]);
            texts->pdata[i] = section_text(view, &topic, sections[i].print);
        }
        print_lines(view->out, texts->pdata[i], given[i]);
    }
    g_free(wanted);
    g_free(given);
}
