/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "answers.h"

#include <pub_tool_libcfile.h>

/* A place is an address, or one of these with a number. */
#define PIPE ((uint64_t)1 << 63)
#define DESCRIPTOR ((uint64_t)1 << 62)

/* By place: the leader for whom an answer lies there. */
static struct pp_map answers;

/* For whom the running thread has done work that is in no iteration or job; or 0. */
static ThreadId unserved_leader(void)
{
    const struct pp_actor *actor = pp_running_actor();
    bool is_lost = !actor->share && actor->ran - actor->ran_at_waking > PP_TRIVIAL_WORK &&
                   actor->ran_at_job <= actor->ran_at_waking;
    return is_lost ? actor->woken_for : 0;
}

static void leave_answer(uint64_t place, ThreadId leader)
{
    if (place && (leader || pp_map_get_number(&answers, place)))
        pp_map_set_number(&answers, place, leader);
}

static void take_answer(uint64_t place, bool is_ready)
{
    if (pp_map_get_number(&answers, place) == pp_running.tid && is_ready &&
        pp_running_actor()->is_inside && !pp_running.pauses)
        pp_running_doubt(PP_UNCLEAR_WORKER);
    leave_answer(place, 0);
}

/* In glibc and in musl, the value comes first. */
static bool is_zero(Addr semaphore)
{
    return !pp_is_readable(semaphore, sizeof(Int)) || *(const Int *)semaphore <= 0;
}

/* One that counts a queue's free room is seldom 0, and one that is a lock is posted by its taker.
 */
void pp_answer_post(Addr semaphore)
{
    if (is_zero(semaphore))
        leave_answer(semaphore,
                     pp_running_actor()->last_semaphore == semaphore ? 0 : unserved_leader());
}

void pp_answer_wait(Addr semaphore)
{
    pp_running_actor()->last_semaphore = semaphore;
    take_answer(semaphore, !is_zero(semaphore));
}

/* 0 for all but a pipe, and a descriptor with no file such as an eventfd. */
static uint64_t place_of(Int fd)
{
    struct vg_stat status;
    if (VG_(fstat)(fd, &status) != 0)
        return 0;
    if (VKI_S_ISFIFO(status.mode))
        return PIPE | status.ino;
    return status.mode & VKI_S_IFMT ? 0 : DESCRIPTOR | (UInt)fd;
}

void pp_answer_write(Int fd)
{
    if (answers.used || unserved_leader())
        leave_answer(place_of(fd), unserved_leader());
}

void pp_answer_read(Int fd, bool is_ready)
{
    if (answers.used)
        take_answer(place_of(fd), is_ready);
}

void pp_answer_exit(void)
{
    leave_answer(pp_running_actor()->thread_pointer, unserved_leader());
}

void pp_answer_join(Addr thread_pointer)
{
    for (Addr above = 0; answers.used && above <= PP_THREAD_POINTER_REACH; above += sizeof(Addr))
        take_answer(thread_pointer + above, true);
}

void pp_answer_forget_thread(Addr thread_pointer)
{
    leave_answer(thread_pointer, 0);
}
