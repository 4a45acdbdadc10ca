/* SPDX-License-Identifier: MIT */
#include "sections.h"

#include <string.h>

#include "assemble.h"
#include "pack.h"

enum { MAX_SECTION_BYTES = 256 << 20, MAX_PACKING_RATIO = 64 };

static const uint32_t fixed_sizes[SECTION_TYPES] = {
    [PP_SECTION_PROCESS] = sizeof(struct pp_process_record),
    [PP_SECTION_WARNING] = sizeof(struct pp_warning_record),
    [PP_SECTION_MODULE] = sizeof(struct pp_module_record),
    [PP_SECTION_REGION] = sizeof(struct pp_region_record),
    [PP_SECTION_STACK] = sizeof(struct pp_stack_record),
    [PP_SECTION_ROW] = sizeof(struct pp_row_record),
    [PP_SECTION_CALLER] = sizeof(struct pp_caller_record),
    [PP_SECTION_PEAK] = sizeof(struct pp_peak_record),
    [PP_SECTION_LOG] = sizeof(struct pp_log_record),
    [PP_SECTION_TREE] = sizeof(struct pp_tree_record),
    [PP_SECTION_SYMBOL] = sizeof(struct pp_symbol_record),
    [PP_SECTION_ORIGIN] = sizeof(struct pp_origin_record),
    [PP_SECTION_CANDIDATE] = sizeof(struct pp_candidate_record),
    [PP_SECTION_MERGE] = sizeof(struct pp_merge_record),
};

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

bool sections_find(struct sections *sections, const void *bytes, size_t size, GError **error)
{
    const struct pp_file_header *file = bytes;
    if (!check_header(file, size, error))
        return false;
    sections_clear(sections);
    sections->packed = file->packed;
    for (size_t i = 0; i < SECTION_TYPES; i++)
        sections->by_type[i] = g_array_new(false, false, sizeof(struct stored_section));
    sections->cut = sections->packed;
    for (size_t offset = sizeof(*file); size - offset >= sizeof(struct pp_section);) {
        const struct pp_section *at = (const void *)((const char *)bytes + offset);
        /* The type first: a live section's size is final once its type is published. */
        struct pp_section header = {.type = PP_ACQUIRE(at->type)};
        header.size = PP_ACQUIRE(at->size);
        header.packed_size = at->packed_size;
        uint32_t stored = header.packed_size ? header.packed_size : header.size;
        if (stored == 0)
            break;
        if (!is_size(stored) || stored > size - offset) {
            sections->cut = true;
            break;
        }
        if (header.type == PP_SECTION_END) {
            sections->cut = false;
            break;
        }
        if (header.type < SECTION_TYPES && fixed_sizes[header.type])
            g_array_append_vals(sections->by_type[header.type],
                                &(struct stored_section){at, header}, 1);
        offset += stored;
    }
    return true;
}

void sections_clear(struct sections *sections)
{
    for (size_t i = 0; i < SECTION_TYPES; i++)
        g_clear_pointer(&sections->by_type[i], g_array_unref);
}

void *sections_copy(struct sections *sections, enum pp_section_type type, guint index)
{
    const struct stored_section *stored =
        &g_array_index(sections->by_type[type], struct stored_section, index);
    uint32_t size = stored->header.size;
    uint32_t packed_size = stored->header.packed_size;
    if (!is_size(size) || size > MAX_SECTION_BYTES ||
        (packed_size && size / MAX_PACKING_RATIO > packed_size)) {
        sections->damaged++;
        return NULL;
    }
    uint32_t room = MAX(size, fixed_sizes[type]);
    g_autofree struct pp_section *copy = g_malloc0(room);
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
    copy->size = room;
    return g_steal_pointer(&copy);
}
