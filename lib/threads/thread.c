/* SPDX-License-Identifier: MIT */
#include "thread.h"

#include <pthread.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/process.h"
#include "extras.h"
#include "lib/host/fork_mark.h"
#include "lib/kernel/clock.h"
#include "recorder/capture/open.h"
#include "recorder/capture/store.h"

PP_THREAD_LOCAL struct pp_thread *pp_this_thread;
PP_THREAD_LOCAL struct pp_thread *pp_quick_thread;
PP_THREAD_LOCAL struct pp_thread *pp_counting_thread;

/* The thread that forked, until the child first measures: most children only exec. */
static PP_THREAD_LOCAL struct pp_thread *inherited;

static PP_THREAD_LOCAL enum { RUNNING, SETTING_UP, EXITED } stage;
static PP_THREAD_LOCAL bool has_waited_for_destructors;

static pthread_key_t exit_key;
static bool has_exit_key;
static struct pp_thread *free_threads;
static uint32_t last_serial;

void pp_thread_update_quickness(struct pp_thread *thread)
{
    bool plain =
        !thread->pauses && !pp_session.split_by_caller && thread->causes.source != PP_CAUSES_RUSAGE;
    bool needs_only_clock = !thread->sampler && pp_session.ns_metric == 0 && PP_CLOCK_IS_QUICK();
    pp_quick_thread = plain && needs_only_clock ? thread : NULL;
    pp_counting_thread = plain && pp_backend->begin ? thread : NULL;
    if (thread->record)
        PP_STORE(thread->record->paused, thread->pauses);
}

/* For peakprof-run, which then looks at its waits. */
static void announce(struct pp_thread *thread)
{
    if (thread->record_process != pp_session.description.process_id)
        thread->record = NULL;
    thread->record_process = pp_session.description.process_id;
    if (pp_session.ns_metric < 0 ||
        (!thread->record &&
         !(thread->record = pp_store_add(sizeof(*thread->record), sizeof(*thread->record)))))
        return;
    thread->record->name[0] = '\0';
    PP_PUBLISH(thread->record->thread_id, pp_thread_id());
    pp_store_publish(&thread->record->section, PP_SECTION_THREAD);
}

/* A new thread inherits the program's name, which would tell it from no other. */
static const char *given_name(char name[PP_THREAD_NAME_SIZE])
{
    char program[PP_THREAD_NAME_SIZE];
    pp_file_read_text("/proc/self/comm", program, sizeof(program));
    pp_file_read_text("/proc/thread-self/comm", name, PP_THREAD_NAME_SIZE);
    bool differs = strcmp(name, program) != 0;
    name[strcspn(name, "\n")] = '\0';
    return name[0] && differs ? name : NULL;
}

static struct pp_thread *create(void)
{
    struct pp_thread *thread = free_threads;
    if (thread) {
        free_threads = thread->next_free;
    } else if ((thread = pp_allocate_with_fork_mark(sizeof(*thread)))) {
        pp_touch_fresh(thread, offsetof(struct pp_thread, paths));
        for (size_t i = 1; i < PP_COUNT(thread->extras); i++)
            thread->extras[i - 1].next_free = &thread->extras[i];
        thread->free_extras = thread->extras;
    } else {
        return NULL;
    }
    char name[PP_THREAD_NAME_SIZE] = "";
    bool is_main = pp_thread_id() == pp_pid();
    pp_recorder_init(&thread->recorder, &pp_extras_hooks, is_main ? 0 : ++last_serial,
                     is_main ? NULL : given_name(name));
    thread->pauses = thread->program_pauses = 0;
    return thread;
}

static void start(struct pp_thread *thread)
{
    const struct pp_process_record *description = &pp_session.description;
    if (pp_backend->start_thread)
        pp_backend->start_thread(&thread->counters);
    pp_causes_start(&thread->causes, description->cause_source);
    if (description->sample_hz && !thread->sampler &&
        (thread->sampler = pp_allocate(sizeof(*thread->sampler))))
        pp_touch_fresh(thread->sampler, sizeof(*thread->sampler));
    if (thread->sampler)
        pp_sampler_start(thread->sampler);
    pp_call_paths_clear(&thread->paths);
    announce(thread);
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
    thread->state = PP_THREAD_IDLE;
    pp_this_thread = thread;
    pp_thread_update_quickness(thread);
}

static PP_NOINLINE struct pp_thread *set_up(void)
{
    /* Setting up may call the host's malloc, which may mark a region. */
    if (stage != RUNNING) {
        pp_incident(stage == EXITED ? PP_LEFT_OPEN : PP_REENTERED, NULL);
        return NULL;
    }
    pp_host_lock();
    stage = SETTING_UP;
    if (!pp_this_thread && pp_session_open()) {
        struct pp_thread *thread = inherited ? inherited : create();
        inherited = NULL;
        if (thread)
            start(thread);
    }
    stage = RUNNING;
    pp_host_unlock();
    if (!pp_this_thread)
        pp_incident(PP_NO_MEMORY, NULL);
    return pp_this_thread;
}

static void inherit(struct pp_thread *thread)
{
    if (!thread)
        return;
    /* The counters and rings are the parent's: stopping them would stop its measurement. */
    pp_recorder_forget(&thread->recorder);
    pp_causes_start(&thread->causes, PP_CAUSES_NONE);
    thread->counters = (struct pp_counters){0};
    thread->record = NULL;
    thread->recorder.serial = (thread->recorder.serial & PP_THREAD_UNNAMED) | pp_thread_id();
    inherited = thread;
    pp_this_thread = pp_quick_thread = pp_counting_thread = NULL;
}

struct pp_thread *pp_thread_enter(void)
{
    /* Another thread of the child was the first to notice the fork. */
    if (pp_this_thread && pp_this_thread->state == PP_THREAD_FORKED)
        inherit(pp_this_thread);
    struct pp_thread *thread = pp_this_thread ? pp_this_thread : set_up();
    if (!thread || pp_thread_try_enter(thread))
        return thread;
    if (!pp_call_was_abandoned(&thread->search, thread->state)) {
        pp_incident(PP_REENTERED, NULL);
        return NULL;
    }
    pp_recorder_repair(&thread->recorder);
    /* Open iterations hold the time of a pause of ours that never ended. */
    if (thread->pauses != thread->program_pauses)
        while (pp_recorder_is_inside(&thread->recorder))
            pp_recorder_repair(&thread->recorder);
    thread->pauses = thread->program_pauses;
    pp_thread_update_quickness(thread);
    return thread;
}

static void end(struct pp_thread *thread)
{
    pp_host_lock();
    thread->state = (uintptr_t)__builtin_dwarf_cfa();
    pp_recorder_retire(&thread->recorder);
    if (thread->record)
        PP_PUBLISH(thread->record->thread_id, 0);
    if (thread->sampler)
        pp_sampler_stop(thread->sampler);
    pp_causes_stop(&thread->causes);
    if (pp_backend->stop_thread)
        pp_backend->stop_thread(&thread->counters);
    pp_this_thread = pp_quick_thread = pp_counting_thread = NULL;
    thread->next_free = free_threads;
    free_threads = thread;
    pp_host_unlock();
}

void pp_thread_end(void)
{
    if (pp_this_thread && pp_thread_enter())
        end(pp_this_thread);
}

/* The host's own destructors get one round to mark regions in. Later calls are dropped, since
 * nothing would release what they set up. */
static void on_thread_exit(void *thread)
{
    if (!has_waited_for_destructors) {
        has_waited_for_destructors = true;
        if (pthread_setspecific(exit_key, thread) == 0)
            return;
    }
    stage = EXITED;
    if (pp_this_thread && pp_this_thread->state != PP_THREAD_FORKED)
        end(pp_this_thread);
}

void pp_threads_start(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

/* A plug-in that holds the library may be about to lose its code. */
void pp_threads_stop(void)
{
    if (has_exit_key)
        pthread_key_delete(exit_key);
    has_exit_key = false;
    if (pp_this_thread && pp_backend->take_file)
        pp_backend->stop_thread(&pp_this_thread->counters);
}

void pp_threads_forked(void)
{
    last_serial = 0;
    inherit(pp_this_thread);
}
