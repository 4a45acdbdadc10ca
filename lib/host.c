/* SPDX-License-Identifier: MIT */
/* The recorder's needs, met from libc without malloc or stdio streams. */
#include "host.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "library.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static PP_THREAD_LOCAL unsigned lock_depth;
static sigset_t holder_signals;
static int holder_cancel_state;
static int holder_errno;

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

/* A closed pipe or a file size limit behind stderr must not kill the host. */
void pp_host_print(const char *line)
{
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

/* A handler that marks a region, or a cancellation, must never find the lock held. */
void pp_host_lock(void)
{
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGTRAP, SIGABRT};
    if (lock_depth) {
        lock_depth++;
        return;
    }
    sigset_t blocked;
    sigset_t before;
    int cancel_state;
    sigemptyset(&before);
    sigfillset(&blocked);
    for (size_t i = 0; i < PP_COUNT(synchronous); i++)
        sigdelset(&blocked, synchronous[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&mutex);
    lock_depth = 1;
    holder_signals = before;
    holder_cancel_state = cancel_state;
    holder_errno = errno;
}

void pp_host_unlock(void)
{
    if (--lock_depth)
        return;
    sigset_t before = holder_signals;
    int cancel_state = holder_cancel_state;
    errno = holder_errno;
    pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool pp_host_thread_blocks(int signal_number)
{
    return sigismember(&holder_signals, signal_number) == 1;
}

bool pp_host_maybe_in_handler(void)
{
    return !sigisemptyset(&holder_signals);
}
