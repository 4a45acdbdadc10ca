/* SPDX-License-Identifier: MIT */
#include "packer.h"

#include <linux/errno.h>

#include "base/host.h"
#include "base/message.h"
#include "base/process.h"
#include "base/text.h"
#include "format/incident.h"
#include "format/pack.h"

enum { WRITE_BATCH = 64 * 1024, USUAL_SECTION = 32 * 1024 };

/* The scratch memory holds a section's snapshot, and behind it the batch. */
static size_t scratch_size(size_t largest)
{
    return largest + WRITE_BATCH + PP_PACKED_BOUND(largest);
}

static void append(struct pp_packer *packer, const void *bytes, size_t size)
{
    if (!packer->error)
        packer->error = pp_file_append(packer->fd, packer->written, bytes, size);
    packer->written += size;
}

static void flush(struct pp_packer *packer)
{
    if (packer->batched)
        append(packer, packer->scratch + packer->largest, packer->batched);
    packer->batched = 0;
}

static void drop_scratch(struct pp_packer *packer)
{
    flush(packer);
    if (packer->scratch)
        pp_host_unmap(packer->scratch, scratch_size(packer->largest));
    packer->scratch = NULL;
}

static bool make_room(struct pp_packer *packer, size_t size)
{
    if (size > packer->largest && !packer->error) {
        drop_scratch(packer);
        packer->largest = PP_ROUND_UP(size, USUAL_SECTION);
        if (!(packer->scratch = pp_host_map(-1, 0, scratch_size(packer->largest))))
            packer->error = -ENOMEM;
    }
    return !packer->error;
}

static void write_section(struct pp_packer *packer, const struct pp_section *section)
{
    struct pp_section *packed = (void *)(packer->scratch + packer->largest + packer->batched);
    pp_section_pack(packed, section);
    packer->batched += packed->packed_size;
    if (packer->batched >= WRITE_BATCH)
        flush(packer);
}

/* What the live file had no room for is in this copy after all. */
static void mend_process(struct pp_process_record *process, enum pp_copy_kind kind)
{
    struct pp_incident_count *incidents = PP_ITEMS(process, incidents);
    incidents[PP_ONLY_IN_MEMORY].count = 0;
    process->complete = kind == PP_COPY_AT_EXIT && !incidents[PP_CHILD_UNRECORDED].count;
}

static void mend_owner(struct pp_owner_record *owner, enum pp_copy_kind kind)
{
    __builtin_memset(owner->output_file, 0, sizeof(owner->output_file));
    if (kind == PP_COPY_RUNNING) {
        owner->state = PP_OWNER_RUNS;
        return;
    }
    __builtin_memset(owner->live_file, 0, sizeof(owner->live_file));
    if (owner->state == PP_OWNER_RUNS)
        owner->state = PP_OWNER_DIED;
}

/* A slot ends in room for a tree, which is mostly unused, or holds the rest of an earlier one. */
static uint32_t size_in_use(const struct pp_section *copy, uint32_t size)
{
    const struct pp_peak_record *peak = (const void *)copy;
    if (copy->type != PP_SECTION_PEAK || copy->size < sizeof(*peak) ||
        copy->fixed_size != sizeof(*peak))
        return size;
    uint64_t end = peak->nodes.offset + (uint64_t)peak->nodes.count * peak->nodes.stride +
                   (uint64_t)peak->stretches.count * peak->stretches.stride;
    return end < size ? (uint32_t)PP_ROUND_UP(end, 8) : size;
}

/* Takes the head first, which tells how much is in use; that may grow meanwhile. */
static struct pp_section *snapshot(struct pp_packer *packer, const struct pp_section *section,
                                   uint32_t size)
{
    uint32_t wanted = PP_MIN(size, (uint32_t)sizeof(struct pp_peak_record));
    for (uint32_t taken = 0; taken < wanted; wanted = size_in_use((void *)packer->scratch, size)) {
        taken = wanted;
        if (!make_room(packer, taken) ||
            !pp_section_snapshot((void *)packer->scratch, section, taken))
            return NULL;
    }
    return (void *)packer->scratch;
}

static void add_section(struct pp_packer *packer, const struct pp_section *section, uint32_t size)
{
    struct pp_section *copy = snapshot(packer, section, size);
    if (!copy)
        return;
    bool whole = packer->kind >= PP_COPY_AT_EXIT;
    if (copy->type == PP_SECTION_PROCESS && whole)
        mend_process((void *)copy, packer->kind);
    if (copy->type == PP_SECTION_OWNER) {
        if (packer->kind == PP_COPY_DUMP || size < sizeof(struct pp_owner_record))
            return;
        mend_owner((void *)copy, packer->kind);
    }
    write_section(packer, copy);
}

void pp_packer_open(struct pp_packer *packer, enum pp_copy_kind kind, const char *beside)
{
    __builtin_memset(packer, 0, sizeof(*packer));
    packer->kind = kind;
    struct pp_span path = {beside, pp_length(beside, PP_PATH_SIZE - 1)};
    size_t folder = path.length - pp_path_name(path).length;
    pp_copy(packer->path, sizeof(packer->path), (struct pp_span){beside, folder});
    packer->fd = pp_format(packer->path + folder, sizeof(packer->path) - folder,
                           ".peakprof-%llx.tmp", (unsigned long long)pp_unique_id())
                     ? pp_file_open(packer->path, PP_OPEN_NEW)
                     : -ENAMETOOLONG;
    packer->error = PP_MIN(packer->fd, 0);
    append(packer, &(struct pp_file_header){PP_MAGIC, PP_FORMAT_VERSION, 1},
           sizeof(struct pp_file_header));
}

void pp_packer_add(struct pp_packer *packer, const char *sections, size_t size)
{
    for (size_t at = 0; size - at >= sizeof(struct pp_section) && !packer->error;) {
        const struct pp_section *section = (const void *)(sections + at);
        /* The type first: a live section's size is final once its type is published. */
        uint16_t type = PP_ACQUIRE(section->type);
        uint32_t length = PP_ACQUIRE(section->size);
        if (length < sizeof(*section) || length % 8 || length > size - at)
            return;
        if (type > PP_SECTION_END)
            add_section(packer, section, length);
        at += length;
    }
}

int pp_packer_close(struct pp_packer *packer)
{
    struct pp_section end = {
        .type = PP_SECTION_END, .fixed_size = sizeof(end), .size = sizeof(end)};
    if (make_room(packer, sizeof(end)))
        write_section(packer, &end);
    drop_scratch(packer);
    if (packer->fd < 0)
        return packer->error;
    if (packer->syncs && !packer->error)
        packer->error = pp_file_sync(packer->fd);
    pp_file_close(packer->fd);
    if (packer->error)
        pp_file_remove(packer->path);
    return packer->error;
}
