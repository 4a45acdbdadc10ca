/* SPDX-License-Identifier: MIT */
#include "watcher.h"

#include <glib/gstdio.h>
#include <malloc.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cores.h"
#include "tools/report/file/capture_file.h"
#include "watched_process.h"

enum {
    TICK_NS = 1000000,
    ROUND_NS = 25 * TICK_NS,
    /* Of a round, for threads that are on time. */
    ALLOWED_NS = ROUND_NS / 60,
};

struct watcher {
    char *folder;
    int arrivals; /* inotify, or -1 if the folder has to be listed */
    bool stops;
    GThread *thread;
    GThread *saver; /* a disk may keep it waiting */
    GAsyncQueue *unsaved;
    GHashTable *parts; /* the names that were seen */
    GPtrArray *processes;
    struct effort effort;
    struct rlimit files;
};

struct unsaved {
    char *path; /* NULL ends the saver */
    GBytes *bytes;
};

static void *save(void *queue)
{
    for (;;) {
        g_autofree struct unsaved *next = g_async_queue_pop(queue);
        g_autofree char *path = next->path;
        g_autoptr(GBytes) bytes = next->bytes;
        if (!path)
            return NULL;
        g_autofree char *fresh = g_strconcat(path, ".new", NULL);
        if (g_file_set_contents_full(fresh, g_bytes_get_data(bytes, NULL),
                                     (gssize)g_bytes_get_size(bytes), G_FILE_SET_CONTENTS_NONE,
                                     0600, NULL))
            g_rename(fresh, path);
    }
}

/* Takes `bytes`, which may be NULL. */
static void hand_over(struct watcher *watcher, uint64_t process_id, GBytes *bytes)
{
    if (!bytes)
        return;
    struct unsaved next = {waits_file_in(watcher->folder, process_id), bytes};
    g_async_queue_push(watcher->unsaved, g_memdup2(&next, sizeof(next)));
}

static void meet(struct watcher *watcher, const char *name)
{
    if (name[0] == '.' || !g_hash_table_add(watcher->parts, g_strdup(name)))
        return;
    g_autofree char *part = g_build_filename(watcher->folder, name, NULL);
    struct watched_process *process = watched_process_new(part);
    if (process)
        g_ptr_array_add(watcher->processes, process);
}

static void list_folder(struct watcher *watcher)
{
    g_autoptr(GDir) listing = g_dir_open(watcher->folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        meet(watcher, name);
}

static void read_arrivals(struct watcher *watcher)
{
    _Alignas(struct inotify_event) char events[4096];
    ssize_t size = read(watcher->arrivals, events, sizeof(events));
    for (const char *at = events; at < events + size;) {
        const struct inotify_event *event = (const void *)at;
        if (event->len)
            meet(watcher, event->name);
        else
            list_folder(watcher);
        at += sizeof(*event) + event->len;
    }
}

static void part_with(struct watcher *watcher, guint index)
{
    struct watched_process *process = g_ptr_array_remove_index_fast(watcher->processes, index);
    uint64_t id = process->id;
    hand_over(watcher, id, watched_process_free(process));
}

static void tick(struct watcher *watcher)
{
    for (guint i = watcher->processes->len; i--;) {
        struct watched_process *process = watcher->processes->pdata[i];
        GBytes *news = NULL;
        bool goes_on = watched_process_tick(process, &watcher->effort, &news);
        hand_over(watcher, process->id, news);
        if (!goes_on)
            part_with(watcher, i);
    }
}

/* A single dear round, as when tables are first read, changes nothing. */
static void adjust(struct effort *effort, bool *was_over)
{
    bool is_over = effort->spent > ALLOWED_NS;
    if (is_over && *was_over)
        effort->thinning = MIN(
            effort->thinning * (effort->spent > 2 * (uint64_t)ALLOWED_NS ? 8 : 2), MOST_THINNING);
    else if (effort->spent < ALLOWED_NS / 2)
        effort->thinning = MAX(effort->thinning / 2, 1);
    *was_over = is_over;
    effort->spent = 0;
    effort->searched = less(effort->searched, ALLOWED_NS / 4);
}

static void *watch(void *context)
{
    struct watcher *watcher = context;
    cores_step_aside();
    uint64_t round_began = monotonic_ns();
    uint64_t moved_at = 0;
    bool was_over = false;
    for (uint64_t due = 0; !PP_ACQUIRE(watcher->stops);) {
        struct pollfd arrivals = {watcher->arrivals, POLLIN, 0};
        uint64_t rest = watcher->processes->len ? less(due, monotonic_ns()) : 4 * TICK_NS;
        /* However much there is to see, the program gets most of a core that we share. */
        if (ppoll(&arrivals, 1, &(struct timespec){0, (long)MAX(rest, TICK_NS / 2)}, NULL) > 0)
            read_arrivals(watcher);
        uint64_t now = monotonic_ns();
        due = now + (uint64_t)TICK_NS * (watcher->effort.thinning == MOST_THINNING ? 2 : 1);
        bool ends_round = now - round_began > ROUND_NS;
        if (watcher->arrivals < 0 && (ends_round || !watcher->processes->len))
            list_folder(watcher);
        tick(watcher);
        if (watcher->effort.displaced && now - moved_at > ROUND_NS / 2) {
            cores_leave();
            moved_at = now;
        }
        watcher->effort.displaced = false;
        if (ends_round) {
            adjust(&watcher->effort, &was_over);
            round_began = now;
        }
    }
    list_folder(watcher);
    while (watcher->processes->len)
        part_with(watcher, 0);
    return NULL;
}

struct watcher *watcher_new(const char *folder)
{
    struct watcher *watcher = g_new(struct watcher, 1);
    *watcher =
        (struct watcher){.folder = g_strdup(folder),
                         .arrivals = inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
                         .unsaved = g_async_queue_new(),
                         .parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .processes = g_ptr_array_new(),
                         .effort.thinning = 1};
    if (watcher->arrivals >= 0 &&
        inotify_add_watch(watcher->arrivals, folder, IN_MOVED_TO | IN_CREATE) < 0) {
        close(watcher->arrivals);
        watcher->arrivals = -1;
    }
    getrlimit(RLIMIT_NOFILE, &watcher->files);
    return watcher;
}

bool watcher_start(struct watcher *watcher)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){watcher->files.rlim_max, watcher->files.rlim_max});
#ifdef M_ARENA_MAX
    /* A thread's own heap takes 64 MB of addresses, which `ulimit -v` may not allow. */
    mallopt(M_ARENA_MAX, 1);
#endif
    watcher->saver = g_thread_try_new("waits-saver", save, watcher->unsaved, NULL);
    g_autofree char *folder = waits_folder_in(watcher->folder);
    if (watcher->saver && g_mkdir(folder, 0700) == 0)
        watcher->thread = g_thread_try_new("waits", watch, watcher, NULL);
    if (!watcher->thread)
        g_rmdir(folder);
    return watcher->thread != NULL;
}

void watcher_free(struct watcher *watcher)
{
    PP_PUBLISH(watcher->stops, true);
    if (watcher->thread)
        g_thread_join(watcher->thread);
    if (watcher->saver) {
        g_async_queue_push(watcher->unsaved, g_new0(struct unsaved, 1));
        g_thread_join(watcher->saver);
    }
    /* The next run's program would inherit it. */
    setrlimit(RLIMIT_NOFILE, &watcher->files);
    if (watcher->arrivals >= 0)
        close(watcher->arrivals);
    code_files_forget();
    g_async_queue_unref(watcher->unsaved);
    g_hash_table_unref(watcher->parts);
    g_ptr_array_unref(watcher->processes);
    g_free(watcher->folder);
    g_free(watcher);
}

void watcher_remove_files(const char *folder)
{
    g_autofree char *waits = waits_folder_in(folder);
    g_autoptr(GDir) listing = g_dir_open(waits, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(waits, name, NULL);
        g_unlink(path);
    }
    g_rmdir(waits);
}
