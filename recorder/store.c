/* SPDX-License-Identifier: MIT */
/* The live file grows by chunks, each written out before it is mapped: a full disk is then an
 * error and never a SIGBUS, and mlockall() locks only what is in use. No descriptor stays open,
 * since a daemon would close it. */
#include "store.h"

#include <linux/errno.h>

#include "base/files.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/process.h"
#include "format/pack.h"
#include "format/warning.h"

enum {
    CHUNK_UNIT = 64 * 1024, /* a multiple of every page size */
    SMALLEST_PAGE = 4096,
    MAX_CHUNK_GROWTH = 16 << 20,
    WRITE_BATCH = 256 * 1024,
};
#define MAX_CAPTURE_SIZE ((uint64_t)8 << 30)

struct chunk {
    struct chunk *next;
    char *memory;
    size_t size;
    size_t first; /* where its sections start */
    size_t used;
};

static struct {
    struct chunk *first;
    struct chunk *last;
    uint64_t size;
    uint32_t last_id;
    uint32_t largest_section;
    bool file_grows;
    uint64_t file_identity;
    char file[PP_PATH_SIZE];
} store;

static int extend_file(int fd, size_t size, char **memory)
{
    void *zeros = pp_host_map(-1, 0, CHUNK_UNIT);
    int error = zeros ? 0 : -ENOMEM;
    for (size_t done = 0; done < size && !error; done += CHUNK_UNIT)
        error = pp_file_append(fd, store.size + done, zeros, CHUNK_UNIT);
    if (zeros)
        pp_host_unmap(zeros, CHUNK_UNIT);
    if (!error && !(*memory = pp_host_map(fd, store.size, size)))
        error = -ENOMEM;
    return error;
}

static int reopen_and_extend_file(size_t size, char **memory)
{
    int fd = pp_file_open(store.file, PP_OPEN_UPDATE);
    if (fd < 0)
        return fd;
    struct pp_file_info info;
    int error = pp_file_inspect(fd, NULL, &info);
    if (!error)
        error = info.identity == store.file_identity && info.size == store.size
                    ? extend_file(fd, size, memory)
                    : -ESTALE;
    pp_file_close(fd);
    return error;
}

/* Makes the free end of a chunk a section, which a reader of the file can step over. */
static void pad(const struct chunk *chunk)
{
    struct pp_section *padding = (void *)(chunk->memory + chunk->used);
    padding->type = PP_SECTION_PADDING;
    PP_PUBLISH(padding->size, (uint32_t)(chunk->size - chunk->used));
}

static bool link_chunk(char *memory, size_t size)
{
    struct chunk *chunk = memory ? pp_allocate(sizeof(*chunk)) : NULL;
    if (!chunk)
        return false;
    *chunk = (struct chunk){.memory = memory, .size = size};
    if (store.last) {
        pad(store.last);
        PP_PUBLISH(store.last->next, chunk);
    } else {
        *(struct pp_file_header *)(void *)memory =
            (struct pp_file_header){PP_MAGIC, PP_FORMAT_VERSION, 0};
        chunk->first = chunk->used = sizeof(struct pp_file_header);
        PP_PUBLISH(store.first, chunk);
    }
    store.last = chunk;
    store.size += size;
    return true;
}

static void warn_of_live_file(const char *path, int error)
{
    pp_warn(PP_WARNING_OUTPUT,
            "cannot keep the live capture in %s (%s); going on in memory, so a crash would lose "
            "it. PEAKPROF_LIVE_DIR names another folder.",
            path, pp_host_error_text(error));
}

const char *pp_store_create_live_file(const char *folder)
{
    pp_format(store.file, sizeof(store.file), "%s/" PP_LIVE_PREFIX "%llu-%llx", folder,
              (unsigned long long)pp_pid(), (unsigned long long)pp_unique_id());
    int fd = pp_file_open(store.file, PP_OPEN_NEW_PRIVATE);
    int error = PP_MIN(fd, 0);
    if (!error) {
        struct pp_file_info info;
        char *memory = NULL;
        pp_file_lock(fd);
        error = pp_file_inspect(fd, NULL, &info);
        if (!error)
            error = extend_file(fd, CHUNK_UNIT, &memory);
        if (!error && !link_chunk(memory, CHUNK_UNIT))
            error = -ENOMEM;
        store.file_identity = info.identity;
        pp_file_close(fd);
        if (error)
            pp_file_remove(store.file);
    }
    store.file_grows = !error;
    if (!error)
        return store.file;
    store.file[0] = '\0';
    warn_of_live_file(folder, error);
    return NULL;
}

void pp_store_remove_live_file(void)
{
    if (store.file[0])
        pp_file_remove(store.file);
    store.file[0] = '\0';
    store.file_grows = false;
}

void pp_store_forget(void)
{
    for (struct chunk *chunk = store.first; chunk; chunk = chunk->next)
        pp_host_unmap(chunk->memory, chunk->size);
    __builtin_memset(&store, 0, sizeof(store));
}

static bool has_room(size_t size)
{
    return store.last && store.last->used + size + sizeof(struct pp_section) <= store.last->size;
}

static bool grow(size_t needed)
{
    size_t growth = (size_t)PP_MIN(store.size / 8, MAX_CHUNK_GROWTH);
    size_t size = PP_ROUND_UP(PP_MAX(needed + PP_CACHE_LINE, growth), CHUNK_UNIT);
    if (store.size + size > MAX_CAPTURE_SIZE)
        return false;
    char *memory = NULL;
    int error = store.file_grows ? reopen_and_extend_file(size, &memory) : 0;
    if (!memory) {
        store.file_grows = false;
        memory = pp_host_map(-1, 0, size);
    }
    bool grown = link_chunk(memory, size);
    store.file_grows &= grown;
    if (error)
        warn_of_live_file(store.file, error);
    return grown;
}

void *pp_store_add(size_t fixed_size, size_t size)
{
    /* Whole cache lines keep two threads' sections from slowing each other. */
    size = PP_ROUND_UP(size, PP_CACHE_LINE);
    while (!has_room(size))
        if (!grow(size))
            return NULL;
    struct chunk *chunk = store.last;
    struct pp_section *section = (void *)(chunk->memory + chunk->used);
    for (size_t at = 0; at < size; at += SMALLEST_PAGE)
        ((volatile char *)section)[at] = 0;
    ((volatile char *)section)[size - 1] = 0;
    section->type = PP_SECTION_PADDING;
    section->fixed_size = (uint16_t)fixed_size;
    section->id = ++store.last_id;
    PP_PUBLISH(section->size, (uint32_t)size);
    if (size > store.largest_section)
        PP_STORE(store.largest_section, (uint32_t)size);
    PP_PUBLISH(chunk->used, chunk->used + size);
    return section;
}

void *pp_store_add_copy(const void *fixed, size_t fixed_size, size_t size)
{
    struct pp_section *section = pp_store_add(fixed_size, size);
    if (section)
        __builtin_memcpy(section + 1, (const struct pp_section *)fixed + 1,
                         fixed_size - sizeof(*section));
    return section;
}

struct writer {
    int fd;
    int error;
    uint64_t written;
    char *batch;
    size_t batched;
};

static void flush(struct writer *writer)
{
    if (!writer->error)
        writer->error = pp_file_append(writer->fd, writer->written, writer->batch, writer->batched);
    writer->written += writer->batched;
    writer->batched = 0;
}

static void write_section(struct writer *writer, const struct pp_section *section)
{
    struct pp_section *packed = (void *)(writer->batch + writer->batched);
    pp_section_pack(packed, section);
    writer->batched += packed->packed_size;
    if (writer->batched >= WRITE_BATCH)
        flush(writer);
}

int pp_store_write(int fd)
{
    /* A section that is larger than this was added after the write began. */
    size_t largest = PP_MAX(PP_LOAD(store.largest_section), (uint32_t)PP_CACHE_LINE);
    size_t scratch_size = largest + WRITE_BATCH + PP_PACKED_BOUND(largest);
    struct pp_section *copy = pp_host_map(-1, 0, scratch_size);
    if (!copy)
        return -ENOMEM;
    struct pp_file_header header = {PP_MAGIC, PP_FORMAT_VERSION, 1};
    struct writer writer = {.fd = fd, .batch = (char *)copy + largest, .batched = sizeof(header)};
    __builtin_memcpy(writer.batch, &header, sizeof(header));

    for (struct chunk *chunk = PP_ACQUIRE(store.first); chunk; chunk = PP_ACQUIRE(chunk->next)) {
        size_t used = PP_ACQUIRE(chunk->used);
        for (size_t at = chunk->first; at < used && !writer.error;) {
            const struct pp_section *section = (void *)(chunk->memory + at);
            if (PP_ACQUIRE(section->type) != PP_SECTION_PADDING && section->size <= largest &&
                pp_section_snapshot(copy, section, section->size))
                write_section(&writer, copy);
            at += section->size;
        }
    }
    write_section(&writer, &(struct pp_section){.type = PP_SECTION_END,
                                                .fixed_size = sizeof(*copy),
                                                .size = sizeof(*copy)});
    flush(&writer);
    pp_host_unmap(copy, scratch_size);
    return writer.error;
}
