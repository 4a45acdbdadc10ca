/* SPDX-License-Identifier: MIT */
/* One thread meets a new region while it holds a lock of libc's, for which another's fork waits. */
#include <sys/wait.h>

#include "common.h"

static pthread_barrier_t has_lock;

static ssize_t write_slowly(void *unused, const char *bytes, size_t size)
{
    (void)unused, (void)bytes;
    pthread_barrier_wait(&has_lock);
    usleep(200000);
    iterate("flushed", 10);
    return (ssize_t)size;
}

static void *flush_all(void *unused)
{
    FILE *file = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly});
    CHECK(file && fputc('x', file) == 'x' && fflush(NULL) == 0 && fclose(file) == 0);
    return unused;
}

int main(void)
{
    iterate("step", 10);
    pthread_barrier_init(&has_lock, NULL, 2);
    pthread_t flusher = spawn(flush_all, 0);
    pthread_barrier_wait(&has_lock);
    pid_t child = fork();
    if (child == 0) {
        iterate("child", 10);
        _exit(0);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    join(flusher);
    return 0;
}
