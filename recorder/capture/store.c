/* SPDX-License-Identifier: MIT */
/* The live file grows by chunks, each written out before it is mapped: a full disk is then an
 * error and never a SIGBUS, and mlockall() locks only what is in use. No descriptor stays open,
 * since a daemon would close it. Root may lose its way to the file, by setuid() or chroot(), so
 * its file ends in a hole that the mapping can be stretched over. */
#include "store.h"

#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/mman.h>

#include "base/files.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/process.h"
#include "format/warning.h"
#include "incidents.h"

enum {
    MAX_CHUNK_GROWTH = 16 << 20,
    ROOT_FILE_SIZE = 1 << 30,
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
    struct pp_owner_record *owner;
    bool file_grows;
    uint64_t file_identity;
    char file[PP_PATH_SIZE];
} store;

static int extend_file(int fd, size_t size, char **memory)
{
    static void *zeros;
    if (!zeros)
        zeros = pp_host_map(-1, 0, PP_LIVE_UNIT);
    int error = zeros ? pp_file_seek(fd, store.size) : -ENOMEM;
    for (size_t done = 0; done < size && !error; done += PP_LIVE_UNIT)
        error = pp_file_append(fd, store.size + done, zeros, PP_LIVE_UNIT);
    if (!error && !(*memory = pp_host_map(fd, store.size, size)))
        error = -ENOMEM;
    return error;
}

static int reopen_file(void)
{
    int fd = pp_file_open(store.file, PP_OPEN_UPDATE);
    struct pp_file_info info;
    if (fd < 0 || (!pp_file_inspect(fd, NULL, &info) && info.identity == store.file_identity &&
                   info.size >= store.size))
        return fd;
    pp_file_close(fd);
    return -ESTALE;
}

/* Where we would get SIGBUS, past the file's end or on a full disk, the kernel gets an error. */
static bool kernel_can_write(char *memory, size_t size)
{
    for (char *page = memory; page < memory + size; page += PP_SMALLEST_PAGE) {
        if (pp_host_syscall(__NR_prlimit64, 0, 0, 0, (long)page, 0) != 0)
            return false;
        __builtin_memset(page, 0, 2 * sizeof(uint64_t));
    }
    return true;
}

/* With an old size of 0, mremap() maps the same file again, to any length. */
static char *stretch_mapping(size_t size)
{
    const char *last_unit = store.last->memory + store.last->size - PP_LIVE_UNIT;
    char *memory = pp_host_map(-1, 0, PP_LIVE_UNIT + size);
    if (!memory)
        return NULL;
    bool stretched = pp_host_syscall(__NR_mremap, (long)last_unit, 0, (long)(PP_LIVE_UNIT + size),
                                     MREMAP_MAYMOVE | MREMAP_FIXED, (long)memory) == (long)memory &&
                     kernel_can_write(memory + PP_LIVE_UNIT, size);
    pp_host_unmap(memory, stretched ? PP_LIVE_UNIT : PP_LIVE_UNIT + size);
    return stretched ? memory + PP_LIVE_UNIT : NULL;
}

static int grow_file(size_t size, char **memory)
{
    int fd = reopen_file();
    if (fd < 0)
        return (*memory = stretch_mapping(size)) ? 0 : fd;
    int error = extend_file(fd, size, memory);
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
    pp_incident(PP_ONLY_IN_MEMORY, NULL);
    pp_warn(PP_WARNING_OUTPUT,
            "cannot keep the live capture in %s (%s); going on in memory, so a crash would lose "
            "it. PEAKPROF_LIVE_DIR names another folder.",
            path, pp_host_error_text(error));
}

const char *pp_store_create_live_file(const char *folder, const char *prefix)
{
    pp_format(store.file, sizeof(store.file), "%s/%s%llu-%llx", folder, prefix,
              (unsigned long long)pp_pid(), (unsigned long long)pp_unique_id());
    int fd = pp_file_open(store.file, PP_OPEN_NEW);
    int error = PP_MIN(fd, 0);
    if (!error) {
        struct pp_file_info info;
        char *memory = NULL;
        pp_file_lock(fd);
        error = pp_file_inspect(fd, NULL, &info);
        if (!error)
            error = extend_file(fd, PP_LIVE_UNIT, &memory);
        if (!error && !link_chunk(memory, PP_LIVE_UNIT))
            error = -ENOMEM;
        if (!error && pp_user_id() == 0)
            pp_file_stretch(fd, ROOT_FILE_SIZE);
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

void pp_store_tell_size(struct pp_owner_record *owner)
{
    store.owner = owner;
    owner->live_size = store.size;
}

void *pp_store_share_with_forks(const void *section)
{
    int fd = reopen_file();
    if (fd < 0)
        return NULL;
    char *memory = pp_host_map(fd, 0, PP_LIVE_UNIT);
    pp_file_close(fd);
    return memory ? memory + ((const char *)section - store.first->memory) : NULL;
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
    /* Slots for samples come in runs, and one alone would leave a third of its chunk unused. */
    size_t count = needed / PP_LIVE_UNIT == 1 ? 3 : 1;
    size_t size = PP_ROUND_UP(PP_MAX(count * needed + PP_CACHE_LINE, growth), PP_LIVE_UNIT);
    if (store.size + size > MAX_CAPTURE_SIZE)
        return false;
    char *memory = NULL;
    int error = store.file_grows ? grow_file(size, &memory) : 0;
    if (!memory) {
        store.file_grows = false;
        memory = pp_host_map(-1, 0, size);
    }
    bool grown = link_chunk(memory, size);
    store.file_grows &= grown;
    if (store.file_grows && store.owner)
        PP_PUBLISH(store.owner->live_size, store.size);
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
    pp_touch_fresh(section, size);
    section->type = PP_SECTION_PADDING;
    section->fixed_size = (uint16_t)fixed_size;
    section->id = ++store.last_id;
    PP_PUBLISH(section->size, (uint32_t)size);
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

void pp_store_visit(void (*visit)(struct pp_section *section))
{
    for (struct chunk *chunk = store.first; chunk; chunk = chunk->next)
        for (size_t at = chunk->first; at < chunk->used;) {
            struct pp_section *section = (void *)(chunk->memory + at);
            visit(section);
            at += section->size;
        }
}

void pp_store_pack(struct pp_packer *packer)
{
    for (struct chunk *chunk = PP_ACQUIRE(store.first); chunk; chunk = PP_ACQUIRE(chunk->next))
        pp_packer_add(packer, chunk->memory + chunk->first, PP_ACQUIRE(chunk->used) - chunk->first);
}
