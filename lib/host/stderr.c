/* SPDX-License-Identifier: MIT */
#include "stderr.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/host.h"

static uint64_t first_stderr;

static uint64_t stderr_identity(void)
{
    struct pp_file_info info;
    return pp_file_inspect(STDERR_FILENO, NULL, &info) == 0 ? info.identity : UINT64_MAX;
}

void pp_stderr_note(void)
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
