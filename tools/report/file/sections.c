/* SPDX-License-Identifier: MIT */
#include "sections.h"

#include <string.h>
#include <sys/mman.h>

#include "format/pack.h"
#include "layout.h"
#include "tools/report/util/memory_limit.h"
#include "tools/report/util/progress.h"

enum { MAX_PACKING_RATIO = 64, UNUSED_BYTES_SEEN = 32768, RESIDENT_BYTES = 16 << 20 };

static bool check_header(const struct pp_file_header *header, size_t size, GError **error)
{
    if (size == 0)
        return REFUSE(error, "the file is empty, not a peakprof capture");
    if (size < sizeof(*header) || memcmp(header->magic, PP_MAGIC, sizeof(header->magic)) != 0 ||
        header->version == 0)
        return REFUSE(error, "not a peakprof capture");
    if (header->version > PP_FORMAT_VERSION)
        return REFUSE(error,
                      "the capture has format version %u, and this peakprof-report reads up to "
                      "version %u; it needs a newer peakprof",
                      header->version, PP_FORMAT_VERSION);
    return true;
}

static bool is_size(uint32_t size)
{
    return size >= sizeof(struct pp_section) && size % 8 == 0;
}

static bool is_sound(const struct pp_section *header)
{
    return is_size(header->size) &&
           (!header->packed_size || header->size / MAX_PACKING_RATIO <= header->packed_size);
}

/* For g_free(); NULL, and counted, if it cannot be had. */
static struct pp_section *copy_of(struct sections *sections, const struct stored_section *stored)
{
    uint32_t size = stored->header.size;
    uint32_t packed_size = stored->header.packed_size;
    if (!is_sound(&stored->header) || MAX(size, packed_size) > sections->largest) {
        sections->damaged++;
        return NULL;
    }
    g_autofree struct pp_section *copy = g_malloc0(size);
    if (packed_size) {
        /* Unpacking trusts the sizes, which must not change under it. */
        g_autofree struct pp_section *packed = g_memdup2(stored->at, packed_size);
        packed->size = size;
        packed->packed_size = packed_size;
        if (!pp_section_unpack(copy, packed)) {
            sections->damaged++;
            return NULL;
        }
    } else if (!pp_section_snapshot(copy, stored->at, size)) {
        sections->restless++;
        return NULL;
    }
    return g_steal_pointer(&copy);
}

/* Damage to its type makes any section look like the end, or like one to skip. */
static bool is_intact(struct sections *sections, const struct stored_section *stored)
{
    g_autofree struct pp_section *copy = copy_of(sections, stored);
    return copy != NULL;
}

/* A live file ends in zeros, behind the header that its owner may have been writing. */
static bool is_unused(const char *bytes, size_t size)
{
    for (size_t i = sizeof(struct pp_section); i < MIN(size, UNUSED_BYTES_SEEN); i++)
        if (bytes[i])
            return false;
    return true;
}

static bool is_known(const struct sections *sections, const struct pp_section *header)
{
    if (sections->version == 1 && (header->fixed_size || header->type > PP_SECTION_MERGE))
        return false;
    return layout_is_known(header->type);
}

/* False if there are too many sections, or too large a one. */
static bool follow_chain(struct sections *sections, const char *bytes, size_t size)
{
    uint64_t room = sections->largest / sizeof(struct stored_section);
    for (size_t offset = sizeof(struct pp_file_header);
         size - offset >= sizeof(struct pp_section);) {
        struct stored_section found = {.at = (const void *)(bytes + offset)};
        /* The type first: a live section's size is final once its type is published. */
        uint16_t type = found.header.type = PP_ACQUIRE(found.at->type);
        found.header.fixed_size = PP_LOAD(found.at->fixed_size);
        found.header.size = PP_ACQUIRE(found.at->size);
        found.header.packed_size = sections->packed ? found.at->packed_size : 0;
        uint32_t stored = sections->packed ? found.header.packed_size : found.header.size;
        if (stored == 0) {
            sections->cut |= !is_unused(bytes + offset, size - offset);
            break;
        }
        if (!is_size(stored) || stored > size - offset) {
            sections->cut = true;
            break;
        }
        offset += stored;
        if (is_known(sections, &found.header)) {
            if (room-- == 0 || (is_sound(&found.header) && found.header.size > sections->largest))
                return false;
            g_array_append_vals(sections->by_type[type], &found, 1);
        } else if (sections->packed && !is_intact(sections, &found)) {
            continue;
        } else if (sections->packed && type == PP_SECTION_END) {
            sections->cut = false;
            sections->trailing = size - offset;
            break;
        } else if (type > PP_SECTION_END) {
            sections->unknown++;
        }
    }
    return true;
}

bool sections_find(struct sections *sections, const void *bytes, size_t size, GError **error)
{
    const struct pp_file_header *file = bytes;
    if (!check_header(file, size, error))
        return false;
    sections_clear(sections);
    *sections = (struct sections){.version = file->version,
                                  .packed = file->packed,
                                  .bytes = bytes,
                                  .size = size,
                                  .cut = file->packed,
                                  .largest = memory_limit() / 4};
    for (size_t i = 0; i < PP_SECTION_TYPES; i++)
        sections->by_type[i] = g_array_new(false, false, sizeof(struct stored_section));
    if (follow_chain(sections, bytes, size))
        return true;
    sections_clear(sections);
    return refuse_as_too_large(error);
}

void sections_clear(struct sections *sections)
{
    for (size_t i = 0; i < PP_SECTION_TYPES; i++)
        g_clear_pointer(&sections->by_type[i], g_array_unref);
}

void *sections_copy(struct sections *sections, enum pp_section_type type, guint index)
{
    const struct stored_section *stored =
        &g_array_index(sections->by_type[type], struct stored_section, index);
    uint64_t before = sections->copied;
    sections->copied += sections->packed ? stored->header.packed_size : stored->header.size;
    if (sections->is_mapped_file && sections->copied / RESIDENT_BYTES != before / RESIDENT_BYTES)
        madvise((void *)sections->bytes, sections->size, MADV_DONTNEED);
    progress_at(sections->copied, sections->size);
    return copy_of(sections, stored);
}
