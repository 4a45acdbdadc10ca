/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "workers.h"

#include <pub_tool_threadstate.h>
#include <pub_tool_vkiscnums.h>

#include "answers.h"
#include "settings/settings.h"
#include "shares.h"
#include "system_calls.h"
#include "team.h"
#include "turns.h"

static enum pp_whose_work whose;
static Addr cloned_exit_word;
static ThreadId waits_for_turn;

void pp_workers_start(void)
{
    whose = PP_WORK_AUTO + pp_setting_choice(PP_SETTING_THREADS);
    pp_session.description.whose_work = whose;
}

static bool has_threads(enum pp_whose_work setting)
{
    return PP_UNLIKELY(pp_last_actor > 1) && whose == setting;
}

static bool is_inside(void)
{
    for (enum pp_opener opener = 0; opener < PP_OPENERS; opener++)
        if (pp_running.recorders[opener] && pp_recorder_is_inside(pp_running.recorders[opener]))
            return true;
    return false;
}

static void note_iterations(void)
{
    struct pp_actor *actor = pp_running_actor();
    bool was_inside = actor->is_inside;
    actor->is_inside = is_inside();
    if (actor->is_inside || !was_inside)
        return;
    actor->era++;
    actor->gives_way = false;
    actor->poll.sp = 0;
    pp_team_forget_pauses();
    pp_team_free(actor);
    pp_turns_review();
}

/* With PEAKPROF_THREADS=all, the threads' shares are in the team of thread 0, which is none. */
static void add_all_work(void)
{
    PP_FOR_EACH_SHARE(share, pp_actors)
    {
        pp_share_gather(share);
        PP_FOR_EACH_ACTOR(actor)
        if (share->bundle.pieces && actor->is_inside && actor->share != share)
            pp_share_add_to(share, pp_actor_tid(actor));
        pp_share_clear(share);
    }
    /* Generated code may go on at once. */
    if (pp_running_actor()->share)
        pp_end_time_slice();
}

static void record_for_all(struct pp_actor *actor)
{
    PP_FOR_EACH_ACTOR(other)
    {
        if (other != actor && other->is_inside) {
            pp_share_record(actor->share ? actor->share : pp_share_new(pp_actors, actor));
            return;
        }
    }
}

void pp_workers_add_thread(ThreadId parent, ThreadId child)
{
    struct pp_actor *actor = pp_actor_add(child);
    if (parent == VG_INVALID_THREADID)
        return;
    note_iterations();
    if (whose != PP_WORK_AUTO)
        return;
    struct pp_waker waker = pp_waker_of(pp_running_actor());
    actor->cleared_at_exit = cloned_exit_word;
    actor->place = pp_stack_digest();
    actor->is_unsettled = true;
    pp_team_enlist(actor, &waker);
    actor->thread_pointer =
        pp_running_register((PtrdiffT)pp_argument_register(PP_CLONE_THREAD_POINTER));
    pp_answer_forget_thread(actor->thread_pointer);
    if (actor->share)
        actor->share->thread_pointer = actor->thread_pointer;
}

void pp_workers_exit_thread(void)
{
    struct pp_actor *actor = pp_running_actor();
    if (has_threads(PP_WORK_AUTO) && actor->cleared_at_exit) {
        pp_answer_exit();
        pp_actor_wake(actor->cleared_at_exit, 1);
    }
    if (has_threads(PP_WORK_ALL))
        add_all_work();
    if (actor->share)
        pp_share_release(actor->share);
    pp_team_free(actor);
    *actor = (struct pp_actor){.era = actor->era + 1};
    pp_turns_review();
}

void pp_workers_forget(void)
{
    pp_team_free(pp_actors);
    PP_FOR_EACH_ACTOR(actor)
    pp_team_free(actor);
    PP_FOR_EACH_ACTOR(actor)
    *actor = (struct pp_actor){0};
    pp_actor_add(pp_running.tid);
    pp_turns_forget();
}

void pp_workers_before_syscall(UInt number, const UWord *arguments)
{
    if (number == __NR_clone)
        cloned_exit_word =
            arguments[0] & VKI_CLONE_CHILD_CLEARTID ? arguments[PP_CLONE_EXIT_WORD] : 0;
    if (!has_threads(PP_WORK_AUTO))
        return;
    pp_actor_before_syscall(number, arguments);
    pp_turns_review();
}

static void run_again(struct pp_actor *actor)
{
    actor->state = PP_RUNS;
    actor->waker = (struct pp_waker){0};
    actor->is_surely_woken = false;
}

void pp_workers_after_syscall(UInt number, const UWord *arguments, SysRes result)
{
    if (!has_threads(PP_WORK_AUTO) || pp_running.spin.wait)
        return;
    pp_actor_after_syscall(number, arguments, result);
    run_again(pp_running_actor());
    pp_turns_review();
}

void pp_workers_start_code(void)
{
    if (PP_LIKELY(pp_last_actor == 1) || whose == PP_WORK_OWN)
        return;
    struct pp_actor *actor = pp_running_actor();
    note_iterations();
    if (whose == PP_WORK_ALL) {
        record_for_all(actor);
        return;
    }
    /* A signal may have cut a system call short, even one that was about to succeed. */
    if (actor->is_surely_woken && pp_actor_is_at_rest(actor) && !pp_running.spin.wait)
        pp_team_woken(&actor->waker);
    if (!pp_running.spin.wait)
        run_again(actor);
    if (!pp_turn_is_due(actor)) {
        waits_for_turn = pp_running.tid;
        pp_end_time_slice();
    } else if (actor->share) {
        pp_share_record(actor->share);
    }
}

void pp_workers_stop_code(void)
{
    if (!has_threads(PP_WORK_AUTO))
        return;
    ThreadId tid = pp_running.tid;
    pp_actor_note_progress();
    pp_team_doubt_polled_work();
    pp_turns_review();
    if (waits_for_turn != tid)
        return;
    waits_for_turn = VG_INVALID_THREADID;
    pp_turn_await(&pp_actors[tid]);
    pp_threads_switch(tid);
}

void pp_workers_before_begin(void)
{
    if (has_threads(PP_WORK_ALL))
        add_all_work();
    struct pp_actor *actor = pp_running_actor();
    actor->is_inside = true;
    if (!has_threads(PP_WORK_AUTO))
        return;
    actor->settles = true;
    actor->is_unsettled = false;
    if (!pp_turn_is_due(actor))
        pp_end_time_slice();
    pp_turns_review();
}

void pp_workers_before_end(void)
{
    if (has_threads(PP_WORK_ALL))
        add_all_work();
    else if (has_threads(PP_WORK_AUTO))
        pp_team_doubt_pending();
}

void pp_workers_after_end(void)
{
    if (pp_last_actor > 1)
        note_iterations();
}

void pp_workers_note_job(void)
{
    struct pp_actor *actor = pp_running_actor();
    actor->is_in_job = false;
    PP_FOR_EACH_OPEN (open, pp_running.recorders[PP_BY_API])
        actor->is_in_job |= open->region == PP_VISIT;
    actor->ran_at_job = actor->ran + 1;
    if (actor->share && whose == PP_WORK_AUTO)
        actor->share->entered_job = true;
}

bool pp_workers_are_involved(void)
{
    return pp_running_actor()->team || pp_running_actor()->share;
}

void pp_workers_on_failed_look(bool takes_lock)
{
    if (!has_threads(PP_WORK_AUTO))
        return;
    struct pp_actor *actor = pp_running_actor();
    pp_actor_note_progress();
    actor->last_look = pp_actors_ran;
    actor->futex = 0;
    if (takes_lock)
        actor->state = pp_team_has_tried_enough() ? PP_LOCKS : PP_RUNS;
    else
        pp_team_rest(PP_SPINS);
    pp_turns_review();
}

/* Of the threads that ran since the last look: one of its own team, or else of any, or else any. */
static const struct pp_actor *likely_waker(const struct pp_actor *actor)
{
    const struct pp_actor *best = NULL;
    unsigned best_rank = 0;
    PP_FOR_EACH_ACTOR(other)
    {
        if (other == actor || other->last_ran <= actor->last_look)
            continue;
        unsigned rank = other->share && other->share->leader == pp_running.tid ? 3
                        : pp_waker_of(other).leader                            ? 2
                                                                               : 1;
        if (rank > best_rank || (rank == best_rank && other->last_ran > best->last_ran)) {
            best = other;
            best_rank = rank;
        }
    }
    return best;
}

void pp_workers_on_spin_end(bool succeeded)
{
    if (!has_threads(PP_WORK_AUTO))
        return;
    struct pp_actor *actor = pp_running_actor();
    if (succeeded && actor->state == PP_SPINS) {
        const struct pp_actor *other = likely_waker(actor);
        struct pp_waker waker = other ? pp_waker_of(other) : (struct pp_waker){0};
        /* A worker that has ended since is known only by its share. */
        PP_FOR_EACH_SHARE(share, actor)
        if (!share->worker && !pp_share_find(actor, waker.share) && pp_share_pending(share))
            waker.share = share->id;
        pp_team_woken(&waker);
        if (actor->share)
            pp_end_time_slice();
    }
    run_again(actor);
}

void pp_workers_on_busy_wait(void)
{
    pp_team_doubt_busy_wait();
}

void pp_workers_on_resting_poll(void)
{
    if (has_threads(PP_WORK_AUTO))
        pp_running_doubt(PP_UNCLEAR_WORKER);
}

void pp_workers_on_pause(Addr sp)
{
    if (!has_threads(PP_WORK_AUTO) || pp_running.spin.wait)
        return;
    pp_running_sync_counters();
    pp_actor_note_progress();
    pp_team_pause(sp);
    if (!PP_KNOWS_PAUSING_WAITS && pp_running_actor()->pauses.is_polling &&
        !pp_running.guest.freezes)
        pp_team_doubt_busy_wait();
    pp_turns_review();
}

void pp_workers_on_hand_over(UWord kind, Addr object)
{
    if (!has_threads(PP_WORK_AUTO))
        return;
    pp_running_sync_counters();
    pp_actor_note_progress();
    if (kind == PP_POSTS_SEMAPHORE) {
        pp_answer_post(object);
    } else if (kind == PP_TAKES_SEMAPHORE) {
        pp_answer_wait(object);
    } else {
        pp_answer_join(object);
        pp_team_join(object);
    }
}
