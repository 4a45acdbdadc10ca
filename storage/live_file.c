/* SPDX-License-Identifier: MIT */
#include "live_file.h"

#include <linux/errno.h>

#include "base/host.h"
#include "base/message.h"
#include "base/process.h"
#include "base/text.h"
#include "packer.h"

#define DAY_NS (86400 * (uint64_t)1000000000)

int pp_live_open(const char *path, struct pp_owner_record *owner)
{
    struct pp_file_info info;
    if (pp_file_inspect(-1, path, &info) || info.kind != PP_FILE_REGULAR ||
        info.user != pp_user_id() || info.size < PP_LIVE_UNIT)
        return -ENOENT;
    uint64_t identity = info.identity;
    int fd = pp_file_open(path, PP_OPEN_UPDATE);
    if (fd < 0)
        return fd;
    /* The path is whole once the flag is set, but one read may see them in either order. */
    if (!pp_file_inspect(fd, NULL, &info) && info.identity == identity &&
        pp_owner_read(fd, owner) == PP_CONTENT_OWNED && owner->has_path &&
        pp_owner_read(fd, owner) == PP_CONTENT_OWNED) {
        PP_COPY(owner->live_file, path);
        return fd;
    }
    pp_file_close(fd);
    return -EAGAIN;
}

void pp_live_note_seen(int fd)
{
    char *head = pp_host_map(fd, 0, PP_LIVE_UNIT);
    if (!head)
        return;
    size_t at = sizeof(struct pp_file_header);
    at += PP_LOAD(((struct pp_section *)(void *)(head + at))->size) & (PP_LIVE_UNIT / 2 - 8);
    struct pp_owner_record *owner = (void *)(head + at);
    if (PP_LOAD(owner->state) == PP_OWNER_RUNS)
        PP_STORE(owner->seen, pp_wall_clock_ns());
    pp_host_unmap(head, PP_LIVE_UNIT);
}

static int pack(int fd, struct pp_packer *packer, enum pp_copy_kind kind, const char *beside)
{
    static struct pp_owner_record now;
    struct pp_file_info info;
    if (pp_owner_read(fd, &now) != PP_CONTENT_OWNED || pp_file_inspect(fd, NULL, &info) ||
        now.live_size < PP_LIVE_UNIT || now.live_size > info.size)
        return -ESTALE;
    size_t size = (size_t)now.live_size;
    char *memory = pp_host_map(fd, 0, size);
    if (!memory)
        return -ENOMEM;
    pp_packer_open(packer, kind, beside);
    packer->syncs = true;
    pp_packer_add(packer, memory + sizeof(struct pp_file_header),
                  size - sizeof(struct pp_file_header));
    pp_host_unmap(memory, size);
    return pp_packer_close(packer);
}

static struct pp_packer packer;

int pp_live_copy(int fd, struct pp_claim *claim)
{
    int error = pack(fd, &packer, PP_COPY_RUNNING, claim->path);
    if (error)
        return error;
    /* While the disk took its time, the process may have died and a new run taken its path. */
    if (!pp_file_is_locked(fd))
        return pp_file_remove(packer.path);
    return pp_claim_put(claim, packer.path);
}

static bool is_awaited_at(const char *path, const struct pp_owner_record *owner)
{
    static struct pp_owner_record copy;
    int fd = pp_file_open(path, PP_OPEN_READ);
    if (fd < 0)
        return false;
    bool awaited = pp_owner_read(fd, &copy) == PP_CONTENT_EMPTY ||
                   (copy.process_id == owner->process_id && copy.state == PP_OWNER_RUNS);
    pp_file_close(fd);
    return awaited;
}

static bool is_awaited(const struct pp_claim *claim)
{
    static char previous[PP_PATH_SIZE + 8];
    pp_format(previous, sizeof(previous), "%s.prev", claim->path);
    return is_awaited_at(claim->path, claim->owner) || is_awaited_at(previous, claim->owner);
}

void pp_live_retire(int fd, struct pp_claim *claim)
{
    /* A capture that the user has removed does not come back. */
    int error = is_awaited(claim) ? pack(fd, &packer, PP_COPY_OF_DEAD, claim->path) : -ENOENT;
    if (!error)
        error = pp_claim_update(claim, packer.path);
    if (!error || error == -ENOENT)
        pp_file_remove(claim->owner->live_file);
}

uint64_t pp_live_copier_mark(uint64_t run_id)
{
    return pp_hash_step(run_id, pp_user_id()) >> 2;
}

bool pp_live_has_copier(const char *folder, uint64_t run_id)
{
    int fd = pp_file_open(folder, PP_OPEN_READ);
    if (fd < 0)
        return false;
    bool marked = pp_file_has_mark(fd, pp_live_copier_mark(run_id));
    pp_file_close(fd);
    return marked;
}

struct collection {
    const char *folder;
    uint64_t place;
};

static bool collect(const char *name, void *context)
{
    static struct pp_owner_record owner;
    static struct pp_claim claim = {.owner = &owner};
    const struct collection *collection = context;
    if (!pp_has_prefix(pp_span_of(name), PP_LIVE_PREFIX))
        return true;
    pp_format(claim.path, sizeof(claim.path), "%s/%s", collection->folder, name);
    int fd = pp_live_open(claim.path, &owner);
    if (fd < 0)
        return true;
    PP_COPY(claim.path, owner.output_file);
    /* From another container we cannot see the copy that leads here. */
    if (!pp_file_is_locked(fd) && !pp_live_has_copier(collection->folder, owner.run_id) &&
        (owner.place == collection->place || is_awaited(&claim) ||
         owner.seen + DAY_NS < pp_wall_clock_ns()))
        pp_live_retire(fd, &claim);
    pp_file_close(fd);
    return true;
}

void pp_live_collect(const char *folder)
{
    struct collection collection = {folder, pp_owner_place(folder)};
    pp_folder_visit(folder, collect, &collection);
}
