/* SPDX-License-Identifier: MIT */
/* The recorder's needs, met from libc without malloc or stdio streams. */
#include "base/host.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "library.h"

/* What the lock's holder had before, and gets back. */
struct holder {
    sigset_t signals;
    int cancel_state;
    int error;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static PP_THREAD_LOCAL unsigned lock_depth;
static struct holder holder;
static uint64_t first_stderr;

long pp_host_syscall(long number, long a, long b, long c, long d, long e)
{
    int saved = errno;
    long result = syscall(number, a, b, c, d, e);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}

void *pp_host_map(int fd, uint64_t offset, size_t size)
{
    int saved = errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, (off_t)offset);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

void pp_host_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

const char *pp_host_getenv(const char *name)
{
    return secure_getenv(name);
}

void pp_host_format(char *buffer, size_t size, const char *format, va_list arguments)
{
    vsnprintf(buffer, size, format, arguments);
}

static uint64_t stderr_identity(void)
{
    struct pp_file_info info;
    return pp_file_inspect(STDERR_FILENO, NULL, &info) == 0 ? info.identity : UINT64_MAX;
}

void pp_host_note_stderr(void)
{
    if (!first_stderr)
        first_stderr = stderr_identity();
}

/* Once a daemon has closed descriptor 2, the next file or socket that it opens gets that number. */
static bool stderr_takes_messages(void)
{
    if (!first_stderr || first_stderr == stderr_identity())
        return true;
    long flags = pp_host_syscall(SYS_fcntl, STDERR_FILENO, F_GETFL, 0, 0, 0);
    return flags >= 0 && flags & O_APPEND && (flags & O_ACCMODE) == O_WRONLY;
}

/* A closed pipe or a file size limit behind stderr must not kill the host. */
void pp_host_print(const char *line)
{
    if (!stderr_takes_messages())
        return;
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    long result = pp_host_syscall(SYS_write, STDERR_FILENO, (long)line, (long)strlen(line), 0, 0);
    if (result == -EPIPE || result == -EFBIG)
        pp_host_syscall(SYS_rt_sigtimedwait, (long)&fatal, 0, (long)&(struct timespec){0},
                        _NSIG / 8, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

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

/* A handler that marks a region, or a cancellation, must never find the lock held. */
static bool acquire(int (*lock)(pthread_mutex_t *))
{
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGTRAP, SIGABRT};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct holder before = {.error = errno};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < PP_COUNT(synchronous); i++)
        sigdelset(&blocked, synchronous[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.cancel_state);
    pthread_once(&once, create_mutex);
    if (lock(&mutex) == EBUSY) {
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
    pthread_mutex_lock(&mutex);
    lock_depth = depth;
    holder = before;
}

/* The mutex names its owner by a thread id, which the child does not share. */
void pp_host_lock_forked(void)
{
    pthread_mutex_unlock(&mutex);
    create_mutex();
    pthread_mutex_lock(&mutex);
}

bool pp_host_thread_blocks(int signal_number)
{
    return sigismember(&holder.signals, signal_number) == 1;
}

bool pp_host_maybe_in_handler(void)
{
    return !sigisemptyset(&holder.signals);
}
