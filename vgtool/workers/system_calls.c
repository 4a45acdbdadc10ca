/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "system_calls.h"

#include <pub_tool_libcfile.h>
#include <pub_tool_vkiscnums.h>

#include "answers.h"
#include "base/host.h"
#include "team.h"
#include "turns.h"

enum { FUTEX_COMMAND = 0x7f, FUTEX_LOCK_PI2 = 13 };

static bool is_lock_function(Addr address)
{
    static const char *const patterns[] = {"*lll_lock_wait*",
                                           "*pthread_mutex_*lock*",
                                           "*pthread_rwlock_*",
                                           "*pthread_cond_signal*",
                                           "*pthread_cond_broadcast*",
                                           "*pthread_once*",
                                           "__cxa_guard_acquire",
                                           "GOMP_critical_*",
                                           "GOMP_atomic_*",
                                           "omp_set_*lock*",
                                           "*_contended*"};
    const HChar *name;
    if (!VG_(get_fnname_raw)(VG_(current_DiEpoch)(), address, &name))
        return false;
    for (size_t i = 0; i < PP_COUNT(patterns); i++)
        if (VG_(string_match)(patterns[i], name))
            return true;
    return false;
}

static bool is_taking_lock(void)
{
    enum { CALLERS = 2 };
    const struct pp_guest_thread *thread = &pp_running.guest;
    bool found = is_lock_function(VG_(get_IP)(pp_running.tid));
    for (uint32_t i = 0; i < PP_MIN(thread->depth, (uint32_t)CALLERS) && !found; i++)
        found = is_lock_function(thread->frames[thread->depth - i].resume - 1);
    return found;
}

static void mark_woken(struct pp_actor *sleeper, bool surely)
{
    struct pp_actor *actor = pp_running_actor();
    sleeper->waker = pp_waker_of(actor);
    sleeper->is_surely_woken = surely;
    if (sleeper->state == PP_LOCKS)
        return;
    if (surely)
        pp_team_enlist(sleeper, &sleeper->waker);
    /* What it does next is less likely to be needed. */
    if (actor->share)
        actor->share->turn = pp_turn_last();
}

static bool sleeps_on(const struct pp_actor *actor, Addr futex)
{
    return (actor->state == PP_WAITS || actor->state == PP_LOCKS) && actor->futex == futex &&
           !actor->is_surely_woken;
}

void pp_actor_wake(Addr futex, UInt most)
{
    UInt sleepers = 0;
    PP_FOR_EACH_ACTOR(actor)
    sleepers += sleeps_on(actor, futex);
    PP_FOR_EACH_ACTOR(actor)
    if (sleeps_on(actor, futex))
        mark_woken(actor, sleepers <= most);
}

static void wait_on(Addr futex, bool for_lock)
{
    struct pp_actor *actor = pp_running_actor();
    actor->futex = futex;
    if (for_lock)
        actor->state = PP_LOCKS;
    else
        pp_team_rest(PP_WAITS);
}

static bool holds(Addr futex, UInt value)
{
    return VG_(am_is_valid_for_client)(futex, sizeof(value), VKI_PROT_READ) &&
           *(const UInt *)futex == value;
}

static bool is_wake(const UWord *arguments)
{
    UWord command = arguments[1] & FUTEX_COMMAND;
    return command == VKI_FUTEX_WAKE || command == VKI_FUTEX_WAKE_BITSET ||
           command == VKI_FUTEX_WAKE_OP || command == VKI_FUTEX_REQUEUE ||
           command == VKI_FUTEX_CMP_REQUEUE;
}

static void before_futex(const UWord *arguments)
{
    UWord command = arguments[1] & FUTEX_COMMAND;
    /* It is back at once, or else waits. */
    pp_running_actor()->state = PP_RUNS;
    if (is_wake(arguments) || command == VKI_FUTEX_UNLOCK_PI)
        pp_actor_wake(arguments[0], is_wake(arguments) ? (UInt)arguments[2] : 1);
    else if (command == VKI_FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
        wait_on(arguments[0], true);
    else if ((command == VKI_FUTEX_WAIT || command == VKI_FUTEX_WAIT_BITSET) &&
             holds(arguments[0], (UInt)arguments[2]))
        wait_on(arguments[0], is_taking_lock());
}

static void before_read(Int fd)
{
    struct pp_actor *actor = pp_running_actor();
    struct vki_pollfd query = {.fd = fd, .events = VKI_POLLIN};
    struct vki_timespec at_once = {0};
    bool is_ready = fd >= 0 && pp_host_syscall(__NR_ppoll, (long)&query, 1, (long)&at_once, 0, 0);
    pp_answer_read(fd, is_ready);
    if (is_ready)
        return;
    actor->fd = fd;
    pp_team_rest(PP_READS);
}

/* A socket's other end, and what a poll watches, are not known. There a reader that comes back
 * with something is taken to have been woken by the last to write. */
static void before_write(Int fd)
{
    enum { STANDARD_ERROR = 2 };
    bool is_in_team = pp_waker_of(pp_running_actor()).leader;
    struct vg_stat written = {0};
    struct vg_stat read;
    pp_answer_write(fd);
    PP_FOR_EACH_ACTOR(actor)
    {
        if (actor->state != PP_READS || actor->is_surely_woken || fd <= STANDARD_ERROR)
            continue;
        if ((!written.ino && VG_(fstat)(fd, &written) != 0) || VKI_S_ISREG(written.mode) ||
            VKI_S_ISCHR(written.mode))
            return;
        bool is_one = actor->fd >= 0 && VG_(fstat)(actor->fd, &read) == 0;
        if (is_one && !VKI_S_ISSOCK(read.mode)) {
            if (VKI_S_ISFIFO(read.mode) ? read.ino == written.ino : actor->fd == fd)
                mark_woken(actor, true);
        } else if (is_in_team && (!is_one || VKI_S_ISSOCK(written.mode))) {
            mark_woken(actor, false);
        }
    }
}

void pp_actor_before_syscall(UInt number, const UWord *arguments)
{
    struct pp_actor *actor = pp_running_actor();
    /* sched_yield may be part of a spin-wait. */
    if (actor->state == PP_SPINS)
        return;
    actor->state = PP_CALLS;
    if (actor->share)
        actor->share->may_have_answered = true;
    /* That is how arm64 pauses. */
    bool watches_nothing = number == __NR_ppoll && !arguments[0] && !arguments[2];
    switch (watches_nothing ? __NR_pause : number) {
    case __NR_futex:
        before_futex(arguments);
        break;
    case __NR_clone:
        actor->state = PP_RUNS;
        break;
    case __NR_read:
    case __NR_readv:
    case __NR_recvfrom:
    case __NR_recvmsg:
    case __NR_accept:
    case __NR_accept4:
    case __NR_mq_timedreceive:
        before_read((Int)arguments[0]);
        break;
    case __NR_poll:
    case __NR_ppoll:
    case __NR_select:
    case __NR_pselect6:
    case __NR_epoll_wait:
    case __NR_epoll_pwait:
        before_read(-1);
        break;
    case __NR_write:
    case __NR_writev:
    case __NR_sendto:
    case __NR_sendmsg:
    case __NR_mq_timedsend:
        before_write((Int)arguments[0]);
        break;
    case __NR_sched_yield:
        pp_team_pause(VG_(get_SP)(pp_running.tid));
        break;
    case __NR_nanosleep:
    case __NR_clock_nanosleep:
    case __NR_pause:
    case __NR_rt_sigsuspend:
    case __NR_rt_sigtimedwait:
    case __NR_wait4:
    case __NR_waitid:
    case __NR_msgrcv:
    case __NR_semop:
    case __NR_semtimedop:
        pp_team_poll(VG_(get_SP)(pp_running.tid));
        pp_team_rest(PP_SLEEPS);
        break;
    default:
        break;
    }
}

/* Which of several sleepers the kernel has woken shows only when they come back. */
static void await_sleepers(Addr futex, UWord woken)
{
    struct pp_actor *actor = pp_running_actor();
    bool is_unsure = false;
    PP_FOR_EACH_ACTOR(other)
    is_unsure |= sleeps_on(other, futex) && other->waker.tid == pp_running.tid;
    bool matters = actor->is_inside || actor->share || actor->is_unsettled;
    actor->awaited = is_unsure && matters ? actor->awaited + (int)woken : 0;
}

void pp_actor_after_syscall(UInt number, const UWord *arguments, SysRes result)
{
    struct pp_actor *actor = pp_running_actor();
    bool is_futex = number == __NR_futex;
    bool is_good = !sr_isError(result);
    if (is_futex && is_good && is_wake(arguments))
        await_sleepers(arguments[0], sr_Res(result));
    if (!actor->waker.tid)
        return;
    if (is_futex && is_good && !actor->is_surely_woken)
        pp_actors[actor->waker.tid].awaited--;
    bool was_woken = is_futex ? is_good || sr_Err(result) == VKI_EAGAIN : is_good && sr_Res(result);
    if (actor->state != PP_LOCKS && (was_woken || actor->is_surely_woken))
        pp_team_woken(&actor->waker);
}
