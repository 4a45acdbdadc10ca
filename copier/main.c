/* SPDX-License-Identifier: MIT */
/* peakprof-copier FOLDER PREFIX LINGER: keeps the output paths of one run's live files up to date,
 * and frees each file when its process has gone. The library carries this program inside itself.
 * Its standard input is the folder, with the lock that tells the run that it has a copier. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/process.h"
#include "storage/live_file.h"

enum { TICK_MS = 100, COPY_EVERY_MS = 800, LINGER_MS = 1000, REST_FOR_EACH_MS_OF_WORK = 3 };

struct watched {
    struct watched *next;
    int fd;
    uint64_t due_ms;
    struct pp_claim claim;
    /* As it was at first: a process that has given up root must not steer us. */
    struct pp_owner_record owner;
};

static struct watched *all;
static const char *folder;
static const char *prefix;

static uint64_t read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static bool adopt(const char *name, void *unused)
{
    (void)unused;
    char path[PP_PATH_SIZE];
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return true;
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    for (const struct watched *each = all; each; each = each->next)
        if (strcmp(each->owner.live_file, path) == 0)
            return true;
    struct watched *file = calloc(1, sizeof(*file));
    if (!file || (file->fd = pp_live_open(path, &file->owner)) < 0) {
        free(file);
        return true;
    }
    file->claim.owner = &file->owner;
    memcpy(file->claim.path, file->owner.output_file, sizeof(file->claim.path));
    file->next = all;
    all = file;
    return true;
}

/* False once there is no more to do for it. */
static bool serve(struct watched *file)
{
    if (file->fd < 0)
        return false;
    if (!pp_file_is_locked(file->fd)) {
        pp_live_retire(file->fd, &file->claim);
        close(file->fd);
        file->fd = -1;
        return false;
    }
    pp_live_note_seen(file->fd);
    uint64_t now = read_ms(CLOCK_MONOTONIC);
    if (now >= file->due_ms) {
        uint64_t worked = read_ms(CLOCK_PROCESS_CPUTIME_ID);
        pp_live_copy(file->fd, &file->claim);
        worked = read_ms(CLOCK_PROCESS_CPUTIME_ID) - worked;
        file->due_ms = now + PP_MAX(COPY_EVERY_MS, worked * (REST_FOR_EACH_MS_OF_WORK + 1));
    }
    return true;
}

/* True if any process still runs. A file that could not be saved stays listed, and is left to a
 * later run. */
static bool serve_all(void)
{
    bool busy = false;
    pp_folder_visit(folder, adopt, NULL);
    for (struct watched **link = &all, *file; (file = *link);) {
        bool runs = serve(file);
        busy |= runs;
        if (runs || access(file->owner.live_file, F_OK) == 0) {
            link = &file->next;
        } else {
            *link = file->next;
            free(file);
        }
    }
    return busy;
}

int main(int count, char **arguments)
{
    struct rlimit files;
    if (count != 4 || chdir("/") != 0 || getrlimit(RLIMIT_NOFILE, &files) != 0)
        return 2;
    folder = arguments[1];
    prefix = arguments[2];
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    prctl(PR_SET_NAME, "peakprof-copier");
    /* Signals stay blocked: one that ends the whole service must leave us time for a last copy. */
    uint64_t linger_ms = arguments[3][0] == '1' ? LINGER_MS : 0;
    uint64_t last_busy = read_ms(CLOCK_MONOTONIC);
    pp_live_collect(folder);
    for (;;) {
        pp_nap_ms(TICK_MS);
        if (serve_all())
            last_busy = read_ms(CLOCK_MONOTONIC);
        else if (read_ms(CLOCK_MONOTONIC) - last_busy >= linger_ms)
            break;
    }
    /* A process looks for the lock after it has made its file, so one of us sees the other. */
    close(STDIN_FILENO);
    while (serve_all())
        pp_nap_ms(TICK_MS);
    return 0;
}
