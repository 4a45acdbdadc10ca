/* SPDX-License-Identifier: MIT */
#include "rival.h"

#include <stdlib.h>

enum { MAX_THREADS = 512, MAX_SUSPECTS = 16 };

struct suspect {
    struct task task;
    int core;
    uint64_t run_ns; /* at the last look */
    uint64_t ran;    /* on that core, since the first */
    char *name;
    pid_t id;
};

static GArray *list_suspects(const struct target *target, const struct task *victim)
{
    GArray *suspects = g_array_new(false, false, sizeof(struct suspect));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", (int)victim->pid);
    int core = task_core(victim);
    g_autoptr(GDir) listing = core >= 0 ? g_dir_open(path, 0, NULL) : NULL;
    const char *name;
    for (int i = 0; listing && i < MAX_THREADS && suspects->len < MAX_SUSPECTS &&
                    (name = g_dir_read_name(listing));
         i++) {
        struct suspect suspect = {.task = task_of(victim->pid, (pid_t)strtol(name, NULL, 10)),
                                  .core = core};
        struct schedule schedule = {0};
        if (suspect.task.tid == victim->tid || task_core(&suspect.task) != core)
            continue;
        task_schedule(&suspect.task, &schedule);
        suspect.run_ns = schedule.run_ns;
        suspect.name = target_thread_name(target, suspect.task.tid, &suspect.id);
        g_array_append_val(suspects, suspect);
    }
    return suspects;
}

/* A suspect may end before its victim is back, so it is read all along. */
static void update(GArray *suspects)
{
    for (guint i = 0; i < suspects->len; i++) {
        struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
        struct schedule schedule;
        if (!task_schedule(&suspect->task, &schedule))
            continue;
        int core = task_core(&suspect->task);
        if (core < 0 || core == suspect->core)
            suspect->ran += less(schedule.run_ns, suspect->run_ns);
        suspect->run_ns = schedule.run_ns;
    }
}

void rival_search_look(struct rival_search *search, const struct target *target,
                       const struct task *victim)
{
    if (search->suspects)
        update(search->suspects);
    else
        search->suspects = list_suspects(target, victim);
}

void rival_search_end(struct rival_search *search, struct wait *wait)
{
    g_autoptr(GArray) suspects = g_steal_pointer(&search->suspects);
    if (!suspects)
        return;
    update(suspects);
    uint64_t most = wait ? wait->amount / 8 : UINT64_MAX;
    for (guint i = 0; i < suspects->len; i++) {
        struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
        if (wait && suspect->ran > most) {
            most = suspect->ran;
            g_free(wait->other_name);
            wait->other_name = g_steal_pointer(&suspect->name);
            wait->other_ns = MIN(most, wait->amount);
            wait->other_id = suspect->id;
        }
        g_free(suspect->name);
        task_close(&suspect->task);
    }
}
