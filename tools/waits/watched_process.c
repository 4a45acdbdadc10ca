/* SPDX-License-Identifier: MIT */
#include "watched_process.h"

#include <errno.h>
#include <link.h>
#include <unistd.h>

#include "storage/owner.h"

enum { SETTLE_EVERY_NS = 200000000, SETTLES_FOR_TOTALS = 16 };

/* Its system calls would have other numbers, and its registers other sizes. */
static bool is_of_another_processor(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", (int)pid);
    const char *paths[] = {path, "/proc/self/exe"};
    ElfW(Ehdr) headers[2];
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        int fd = pp_file_open(paths[i], PP_OPEN_READ);
        bool known = fd >= 0 && read(fd, &headers[i], sizeof(headers[i])) == sizeof(headers[i]);
        if (fd >= 0)
            close(fd);
        if (!known)
            return false;
    }
    return headers[0].e_machine != headers[1].e_machine;
}

/* The memory was opened first: if the process holds its file still, it is that one's. */
static bool can_see(struct target *target, const struct pp_owner_record *owner, bool has_view,
                    int memory_error)
{
    const char *problem = NULL;
    bool runs = pp_owner_runs(owner);
    if (target->view.fd < 0)
        problem = "waits are missing, as a process has no live file that peakprof-run can read; "
                  "PEAKPROF_LIVE_DIR names a folder for it";
    else if (!pp_file_is_locked(target->view.fd))
        return false;
    else if (!has_view)
        problem = "waits are missing, as a process has an older libpeakprof";
    else if (!runs)
        problem = "waits are missing, as a process is hidden in /proc, or has a PID namespace of "
                  "its own; start peakprof-run inside that";
    else if (memory_error)
        target_note_refusal(target, memory_error);
    else if (is_of_another_processor(target->map.pid))
        problem =
            "waits are missing, as a process is built for another processor than peakprof-run";
    else
        return true;
    if (problem)
        ledger_warn(&target->ledger, problem);
    return false;
}

struct watched_process *watched_process_new(const char *part)
{
    struct pp_owner_record owner;
    int fd = pp_file_open(part, PP_OPEN_READ);
    if (fd < 0)
        return NULL;
    bool runs = pp_owner_read(fd, &owner) == PP_CONTENT_OWNED && owner.state == PP_OWNER_RUNS;
    int live = runs ? pp_owner_follow(fd, &owner) : -1;
    close(fd);
    if (live < 0 && (!runs || (owner.live_file[0] && live != -EACCES)))
        return NULL;
    struct watched_process *process = g_new0(struct watched_process, 1);
    struct target *target = &process->target;
    process->id = owner.process_id;
    process->threads = g_ptr_array_new();
    process->settled_at = monotonic_ns();
    ledger_init(&target->ledger);
    bool has_view = live_view_open(&target->view, live);
    int memory_error = code_map_open(&target->map, (pid_t)owner.pid) ? 0 : errno;
    process->is_visible = !(target->view.process.abilities & PP_DETERMINISTIC) &&
                          can_see(target, &owner, has_view, memory_error);
    return process;
}

static void follow_threads(struct watched_process *process)
{
    struct live_view *view = &process->target.view;
    live_view_update(view);
    g_ptr_array_set_size(process->threads, (int)view->threads->len);
    for (guint i = 0; i < view->threads->len; i++) {
        const struct pp_thread_record *record = LIVE_RECORD(view, view->threads, i);
        pid_t tid = (pid_t)PP_ACQUIRE(record->thread_id);
        struct watched_thread **thread = (struct watched_thread **)&process->threads->pdata[i];
        if (*thread && watched_thread_id(*thread) != tid)
            g_clear_pointer(thread, watched_thread_free);
        if (!*thread && tid > 0)
            *thread = watched_thread_new(&process->target, i, tid);
    }
}

static void catch_up(void *context)
{
    FOR_EACH (struct watched_thread, thread, ((struct watched_process *)context)->threads)
        if (thread)
            watched_thread_catch_up(thread);
}

bool watched_process_tick(struct watched_process *process, struct effort *effort, GBytes **news)
{
    struct target *target = &process->target;
    if (!process->is_visible)
        return false;
    follow_threads(process);
    uint64_t now = monotonic_ns();
    FOR_EACH (struct watched_thread, thread, process->threads)
        if (thread)
            watched_thread_tick(thread, effort, now);
    if (now - process->settled_at < SETTLE_EVERY_NS && !ledger_is_crowded(&target->ledger))
        return true;
    process->settled_at = now;
    ledger_settle(&target->ledger, &target->view, catch_up, process);
    if (target->ledger.has_news ||
        (process->packed_at &&
         now - process->packed_at > (uint64_t)SETTLES_FOR_TOTALS * SETTLE_EVERY_NS)) {
        *news = ledger_pack(&target->ledger, &target->map);
        target->ledger.has_news = false;
        process->packed_at = now;
    }
    return pp_file_is_locked(target->view.fd);
}

static void end_threads(void *context)
{
    struct watched_process *process = context;
    FOR_EACH (struct watched_thread, thread, process->threads)
        if (thread)
            watched_thread_free(thread);
    g_ptr_array_set_size(process->threads, 0);
}

GBytes *watched_process_free(struct watched_process *process)
{
    struct target *target = &process->target;
    struct ledger *ledger = &target->ledger;
    if (process->is_visible) {
        live_view_update(&target->view);
        ledger_settle(ledger, &target->view, end_threads, process);
        if (pp_file_is_locked(target->view.fd))
            ledger_warn(ledger, "later waits are missing, as a process outlived peakprof-run; keep "
                                "it in the foreground");
        else
            ledger_note_open_iterations(ledger, &target->view);
    }
    GBytes *waits = ledger->has_news || ledger->unfinished->len ||
                            g_hash_table_size(ledger->totals) || process->packed_at
                        ? ledger_pack(ledger, &target->map)
                        : NULL;
    g_ptr_array_unref(process->threads);
    ledger_clear(ledger);
    code_map_clear(&target->map);
    live_view_close(&target->view);
    g_free(process);
    return waits;
}
