/* SPDX-License-Identifier: MIT */
#include "lock.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

/* What the lock's holder had before, and gets back. */
struct holder {
    sigset_t signals;
    int cancel_state;
    int error;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static PP_THREAD_LOCAL unsigned lock_depth;
static struct holder holder;
static unsigned forks; /* that are under way */
static PP_THREAD_LOCAL unsigned own_forks;

/* A real-time thread that waits lends the holder its priority. */
static void create_mutex(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    if (pthread_mutex_init(&mutex, &attributes) != 0)
        pthread_mutex_init(&mutex, NULL);
    pthread_mutexattr_destroy(&attributes);
}

static void restore(struct holder before)
{
    errno = before.error;
    pthread_setcancelstate(before.cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &before.signals, NULL);
}

void pp_block_signals(sigset_t *before)
{
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGTRAP, SIGABRT};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < PP_COUNT(synchronous); i++)
        sigdelset(&blocked, synchronous[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

/* Returns as `lock` does. A fork may itself be waiting for a lock of libc's that this thread holds,
 * so it gets only a while to finish. */
static int lock_between_forks(int (*lock)(pthread_mutex_t *))
{
    enum { NAP_NS = 200000, MOST_NAPS = 100 };
    for (unsigned naps = 0;; naps++) {
        if (lock(&mutex) == EBUSY)
            return EBUSY;
        if (!PP_LOAD(forks) || own_forks || naps == MOST_NAPS)
            return 0;
        pthread_mutex_unlock(&mutex);
        if (lock == pthread_mutex_trylock)
            return EBUSY;
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
}

/* A handler that marks a region, or a cancellation, must never find the lock held. */
static bool acquire(int (*lock)(pthread_mutex_t *))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct holder before = {.error = errno};
    pp_block_signals(&before.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.cancel_state);
    pthread_once(&once, create_mutex);
    if (lock_between_forks(lock) == EBUSY) {
        restore(before);
        return false;
    }
    lock_depth = 1;
    holder = before;
    return true;
}

void pp_host_lock(void)
{
    if (lock_depth)
        lock_depth++;
    else
        acquire(pthread_mutex_lock);
}

bool pp_host_try_lock(void)
{
    return !lock_depth && acquire(pthread_mutex_trylock);
}

bool pp_host_holds_lock(void)
{
    return lock_depth != 0;
}

void pp_host_unlock(void)
{
    if (--lock_depth)
        return;
    struct holder before = holder;
    pthread_mutex_unlock(&mutex);
    restore(before);
}

void pp_host_without_lock(void (*action)(void *), void *argument)
{
    struct holder before = holder;
    unsigned depth = lock_depth;
    lock_depth = 0;
    pthread_mutex_unlock(&mutex);
    action(argument);
    lock_between_forks(pthread_mutex_lock);
    lock_depth = depth;
    holder = before;
}

void pp_host_before_fork(void)
{
    own_forks++;
    pp_host_lock();
    __atomic_add_fetch(&forks, 1, __ATOMIC_RELAXED);
    pp_host_unlock();
}

void pp_host_after_fork(void)
{
    if (!own_forks)
        return;
    __atomic_sub_fetch(&forks, 1, __ATOMIC_RELAXED);
    own_forks--;
}

/* The mutex names its owner by a thread id, which the child does not share. */
void pp_host_lock_forked(void)
{
    forks = own_forks = 0;
    create_mutex();
    if (lock_depth)
        pthread_mutex_lock(&mutex);
}

bool pp_host_thread_blocks(int signal_number)
{
    return sigismember(&holder.signals, signal_number) == 1;
}
