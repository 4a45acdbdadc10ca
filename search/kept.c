/* SPDX-License-Identifier: MIT */
#include "kept.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An input of another kind is kept if it has at least this part of the record's cost. */
enum { MAX_KEPT = 5, LEAST_PART = 10, NAME_SIZE = 64 };

struct kept {
    uint64_t cost;
    struct pp_shape shape;
    char name[NAME_SIZE];
};

static const char *folder_path;
static int folder = -1;
static struct kept kept[MAX_KEPT + 1];
static unsigned kept_count;

static struct dirent **earlier;
static int earlier_count;
static int next_earlier;
static const char *remeasured; /* the name of the earlier file that is being run, or NULL */

static _Noreturn void give_up(void)
{
    fprintf(stderr, "peakprof: cannot write into %s: %s. --worst=FOLDER names another.\n",
            folder_path, strerror(errno));
    _exit(2);
}

static int is_ours(const struct dirent *entry)
{
    return fnmatch("cost-[0-9]*-[0-9a-f][0-9a-f]??????????????", entry->d_name, 0) == 0;
}

void pp_kept_open(const char *path)
{
    folder_path = path;
    if ((mkdir(path, 0777) != 0 && errno != EEXIST) ||
        (folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        (earlier_count = scandir(path, &earlier, is_ours, versionsort)) < 0)
        give_up();
}

/* Whether it was read whole. */
static bool read_earlier(const char *name, uint8_t *bytes, size_t room, size_t *size)
{
    struct stat status;
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool fits = fstat(fd, &status) == 0 && (uintmax_t)status.st_size <= room;
    if (!fits)
        fprintf(stderr, "peakprof: %s/%s is longer than -max_len, and is left as it is.\n",
                folder_path, name);
    bool is_whole = fits && status.st_size && read(fd, bytes, room) == status.st_size;
    close(fd);
    if (is_whole)
        *size = (size_t)status.st_size;
    return is_whole;
}

bool pp_kept_next_earlier(uint8_t *bytes, size_t room, size_t *size)
{
    for (remeasured = NULL; !remeasured && next_earlier < earlier_count; next_earlier++) {
        const char *name = earlier[earlier_count - 1 - next_earlier]->d_name;
        if (read_earlier(name, bytes, room, size))
            remeasured = name;
    }
    return remeasured != NULL;
}

/* Whether most of the cost of each lies in the same edges. */
static bool are_alike(const struct kept *a, const struct kept *b)
{
    double shared = 0;
    for (size_t i = 0; i < PP_SHAPE_SIZE; i++) {
        double one = (double)a->shape.hits[i] / (double)a->cost;
        double other = (double)b->shape.hits[i] / (double)b->cost;
        shared += one < other ? one : other;
    }
    return shared > 0.5;
}

static void write_file(struct kept *entry, const uint8_t *bytes, size_t size)
{
    uint64_t digest = size;
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ digest >> 29 ^ bytes[i]) * 0x9e3779b97f4a7c15U;
    snprintf(entry->name, sizeof(entry->name), "cost-%" PRIu64 "-%016" PRIx64, entry->cost, digest);
    char temporary[NAME_SIZE];
    snprintf(temporary, sizeof(temporary), ".writing-%ld", (long)getpid());
    int fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    errno = fd < 0 ? errno : ENOSPC; /* which a short write does not set */
    if (fd < 0 || write(fd, bytes, size) != (ssize_t)size || close(fd) != 0 ||
        renameat(folder, temporary, folder, entry->name) != 0)
        give_up();
}

/* `fresh` has been written. */
static void make_way_for(const struct kept *fresh)
{
    unsigned count = 0;
    for (unsigned i = 0; i < kept_count; i++) {
        if (are_alike(&kept[i], fresh))
            unlinkat(folder, kept[i].name, 0);
        else
            kept[count++] = kept[i];
    }
    unsigned at = count;
    for (; at && kept[at - 1].cost < fresh->cost; at--)
        kept[at] = kept[at - 1];
    kept[at] = *fresh;
    for (kept_count = count + 1;
         kept_count > MAX_KEPT || kept[kept_count - 1].cost < kept[0].cost / LEAST_PART;)
        unlinkat(folder, kept[--kept_count].name, 0);
}

static bool deserves_place(const struct kept *fresh)
{
    if (!fresh->cost || (kept_count && fresh->cost < kept[0].cost / LEAST_PART) ||
        (kept_count == MAX_KEPT && fresh->cost <= kept[MAX_KEPT - 1].cost))
        return false;
    for (unsigned i = 0; i < kept_count && kept[i].cost >= fresh->cost; i++)
        if (are_alike(&kept[i], fresh))
            return false;
    return true;
}

static bool is_kept(const char *name)
{
    for (unsigned i = 0; i < kept_count; i++)
        if (strcmp(kept[i].name, name) == 0)
            return true;
    return false;
}

void pp_kept_offer(const uint8_t *bytes, size_t size)
{
    struct kept fresh = {pp_run.cost, pp_run.shape, ""};
    if (size && deserves_place(&fresh)) {
        write_file(&fresh, bytes, size);
        make_way_for(&fresh);
    }
    /* One that costs nothing is for another target or region. */
    if (remeasured && fresh.cost && !is_kept(remeasured))
        unlinkat(folder, remeasured, 0);
    remeasured = NULL;
}

void pp_kept_forget(void)
{
    while (kept_count)
        unlinkat(folder, kept[--kept_count].name, 0);
}

unsigned pp_kept_count(void)
{
    return kept_count;
}

const char *pp_kept_path(unsigned rank)
{
    static char path[PATH_MAX + NAME_SIZE];
    snprintf(path, sizeof(path), "%s/%s", folder_path, kept[rank].name);
    return path;
}

uint64_t pp_kept_cost(unsigned rank)
{
    return rank < kept_count ? kept[rank].cost : 0;
}
