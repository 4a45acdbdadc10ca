/* SPDX-License-Identifier: MIT */
/* Changes one section and keeps the chain whole. Changing bytes alone seldom gets past packing, and
 * so never sets a field that was zero. */
#include <string.h>

#include "format/pack.h"
#include "libfuzzer.h"
#include "tools/report/file/sections.h"

enum { GROWTH = 256, NEAR_WORDS = 48 };
enum edit { EDIT_REMOVE, EDIT_REPEAT, EDIT_RETYPE, EDIT_RESIZE, EDIT_WORD, EDIT_KINDS = 12 };

static uint32_t below(GRand *random, size_t limit)
{
    return (uint32_t)g_rand_int_range(random, 0, (int)limit);
}

static void change_word(struct pp_section *section, GRand *random)
{
    static const uint64_t edges[] = {0, 1, UINT32_MAX, INT64_MAX, UINT64_MAX, PP_CODE_FOLDED};
    uint64_t *words = (uint64_t *)(section + 1);
    size_t count = (section->size - sizeof(*section)) / 8;
    if (count == 0)
        return;
    /* A record's counts and references lie at its head, and its arrays at its end. */
    size_t near = below(random, MIN(count, NEAR_WORDS));
    size_t spots[] = {near, count - 1 - near, below(random, count)};
    uint64_t *word = &words[spots[below(random, PP_COUNT(spots))]];
    if (g_rand_boolean(random))
        *word = edges[below(random, PP_COUNT(edges))];
    else
        LLVMFuzzerMutate((uint8_t *)word, sizeof(*word), sizeof(*word));
}

/* What is to stand in the section's place. */
static GByteArray *edit(const struct pp_section *original, GRand *random)
{
    struct pp_section *section = g_malloc0(original->size + GROWTH);
    memcpy(section, original, original->size);
    enum edit kind = MIN(below(random, EDIT_KINDS), EDIT_WORD);
    if (kind == EDIT_RETYPE)
        section->type = below(random, SECTION_TYPES + 1);
    if (kind == EDIT_RESIZE)
        section->size += below(random, GROWTH / 8) * 8;
    if (kind == EDIT_WORD)
        change_word(section, random);
    struct pp_section *packed = g_malloc(PP_PACKED_BOUND(section->size));
    pp_section_pack(packed, section);
    g_free(section);
    GByteArray *bytes = g_byte_array_new();
    for (int copies = kind == EDIT_REMOVE ? 0 : kind == EDIT_REPEAT ? 2 : 1; copies--; packed->id++)
        g_byte_array_append(bytes, (const uint8_t *)packed, packed->packed_size);
    g_free(packed);
    return bytes;
}

/* The new size, or 0 if nothing was changed. */
static size_t edit_section(uint8_t *data, size_t size, size_t room, struct sections *sections,
                           GRand *random)
{
    enum pp_section_type type = below(random, SECTION_TYPES);
    if (sections->by_type[type]->len == 0)
        return 0;
    guint index = below(random, sections->by_type[type]->len);
    g_autofree struct pp_section *section = sections_copy(sections, type, index);
    if (!section)
        return 0;
    struct stored_section old =
        g_array_index(sections->by_type[type], struct stored_section, index);
    size_t start = (size_t)((const uint8_t *)old.at - data);
    size_t end = start + (old.header.packed_size ? old.header.packed_size : old.header.size);
    g_autoptr(GByteArray) rest = edit(section, random);
    g_byte_array_append(rest, data + end, (guint)(size - end));
    if (rest->len == 0 || start + rest->len > room)
        return 0;
    memcpy(data + start, rest->data, rest->len);
    return start + rest->len;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct sections sections = {0};
    size_t edited = 0;
    if (sections_find(&sections, data, size, NULL))
        edited = edit_section(data, size, room, &sections, random);
    sections_clear(&sections);
    return edited ? edited : LLVMFuzzerMutate(data, size, room);
}
