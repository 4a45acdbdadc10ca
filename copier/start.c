/* SPDX-License-Identifier: MIT */
/* The host starts a go-between, which starts the copier and exits, so that the copier is nobody's
 * child. Both borrow the host's memory as vfork() does, so nothing is copied, and the go-between
 * has no exit signal, which hides it from SIGCHLD and wait(). */
#include "start.h"

#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/memfd.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/wait.h>

#include "base/host.h"
#include "base/process.h"
#include "copier/image.h"
#include "format/warning.h"
#include "settings/settings.h"
#include "storage/live_file.h"

enum {
    STACK_SIZE = 32 * 1024,
    SET_SIGNAL_MASK = 2,
    CLOSE_RANGE = 436, /* on every processor; older headers lack it */
    LIMIT_OPEN_FILES = 7,
    MOST_FILES_CLOSED = 1 << 20,
    PATIENCE_MS = 1000,
    PENDING = 1,
};

/* A sanitizer knows nothing of these stacks. */
#define ON_OWN_STACK __attribute__((no_sanitize("address", "thread")))

static struct {
    const char *arguments[5];
    uint64_t mark;
    char *stacks;
    bool go_between_stays;
    int image;
    int exec_error;
    int result;
} launch;

static long call(long number, long a, long b, long c)
{
    return pp_host_syscall(number, a, b, c, 0, 0);
}

static void close_all_files(void)
{
    uint64_t limits[2] = {0, 0};
    if (call(CLOSE_RANGE, 0, -1, 0) == 0)
        return;
    pp_host_syscall(__NR_prlimit64, 0, LIMIT_OPEN_FILES, 0, (long)limits, 0);
    for (int fd = 0; fd < (int)PP_MIN(limits[0], MOST_FILES_CLOSED); fd++)
        pp_file_close(fd);
}

/* Gives up real-time priority, and moves to the CPUs that this thread does not use, if any. */
ON_OWN_STACK static void step_aside(void)
{
    int priority = 0;
    unsigned long cpus[1024 / sizeof(long)] = {0};
    call(__NR_sched_getaffinity, 0, sizeof(cpus), (long)cpus);
    for (size_t i = 0; i < PP_COUNT(cpus); i++)
        cpus[i] = ~cpus[i];
    call(__NR_sched_setaffinity, 0, sizeof(cpus), (long)cpus);
    call(__NR_sched_setscheduler, 0, SCHED_BATCH, (long)&priority);
}

ON_OWN_STACK static int become_copier(void *unused)
{
    static const char *const no_environment[] = {NULL};
    (void)unused;
    step_aside();
    launch.exec_error =
        (int)pp_host_syscall(__NR_execveat, launch.image, (long)"", (long)launch.arguments,
                             (long)no_environment, AT_EMPTY_PATH);
    return 0;
}

static int start_from_go_between(void)
{
    call(__NR_setsid, 0, 0, 0);
    close_all_files();
    int folder = pp_file_open(launch.arguments[1], PP_OPEN_READ);
    int error = folder < 0 ? folder : pp_file_mark(folder, launch.mark);
    if (error)
        return error;
    call(__NR_fcntl, folder, F_SETFD, 0);
    launch.image = (int)call(__NR_memfd_create, (long)launch.arguments[0], MFD_CLOEXEC, 0);
    error = launch.image < 0
                ? launch.image
                : pp_file_append(launch.image, 0, pp_copier_image, pp_copier_image_size);
    long copier =
        error ? error
              : pp_host_clone(become_copier, launch.stacks + STACK_SIZE, CLONE_VM | CLONE_VFORK);
    return copier < 0 ? (int)copier : launch.exec_error;
}

ON_OWN_STACK static int go_between(void *unused)
{
    (void)unused;
    int result = start_from_go_between();
    bool stays = launch.go_between_stays;
    close_all_files();
    PP_PUBLISH(launch.result, result);
    /* With every signal blocked this never returns, and ends with the host. */
    if (stays)
        call(__NR_ppoll, 0, 0, 0);
    return 0;
}

/* An orphan would become the child of a host that is a subreaper or PID 1. The first stops being
 * one for the moment; under the second, the go-between stays as the copier's parent. */
static int start_unseen(void)
{
    int reaps = 0;
    call(__NR_prctl, PR_GET_CHILD_SUBREAPER, (long)&reaps, 0);
    bool stays = launch.go_between_stays = pp_pid() == 1;
    launch.exec_error = 0;
    launch.result = PENDING;
    if (reaps)
        call(__NR_prctl, PR_SET_CHILD_SUBREAPER, 0, 0);
    long child = pp_host_clone(go_between, launch.stacks + 2 * (size_t)STACK_SIZE,
                               stays ? CLONE_VM : CLONE_VM | CLONE_VFORK);
    if (child > 0 && !stays)
        call(__NR_wait4, child, 0, (long)__WCLONE);
    if (reaps)
        call(__NR_prctl, PR_SET_CHILD_SUBREAPER, 1, 0);
    if (child < 0)
        return (int)child;
    for (int ms = 0; stays && ms < PATIENCE_MS && PP_ACQUIRE(launch.result) == PENDING; ms++)
        pp_nap_ms(1);
    /* An emulator makes a fork of the go-between, whose answer is then lost. */
    return PP_MIN(PP_ACQUIRE(launch.result), 0);
}

static int start(void)
{
    uint64_t all_signals = UINT64_MAX;
    uint64_t mask;
    launch.stacks = pp_host_map(-1, 0, 2 * (size_t)STACK_SIZE);
    if (!launch.stacks)
        return -ENOMEM;
    pp_host_syscall(__NR_rt_sigprocmask, SET_SIGNAL_MASK, (long)&all_signals, (long)&mask,
                    sizeof(mask), 0);
    int error = start_unseen();
    pp_host_syscall(__NR_rt_sigprocmask, SET_SIGNAL_MASK, (long)&mask, 0, sizeof(mask), 0);
    if (!launch.go_between_stays)
        pp_host_unmap(launch.stacks, 2 * (size_t)STACK_SIZE);
    return error;
}

bool pp_copier_start(const char *folder, const char *prefix, uint64_t run_id, bool lingers)
{
    static bool failed; /* a thousand forks need not each try, and say so */
    if (pp_settings.copier == PP_COPIER_OFF)
        return false;
    if (pp_live_has_copier(folder, run_id))
        return true;
    if (failed)
        return false;
    launch.arguments[0] = "peakprof-copier";
    launch.arguments[1] = folder;
    launch.arguments[2] = prefix;
    launch.arguments[3] = lingers ? "1" : "0";
    launch.mark = pp_live_copier_mark(run_id);
    bool filtered = pp_settings.copier == PP_COPIER_AUTO && pp_seccomp_filters();
    int error = filtered ? -EPERM : start();
    failed = error != 0;
    if (failed)
        pp_warn(PP_WARNING_OUTPUT,
                "no process keeps the capture up to date (%s), so until exit it needs its live "
                "file, which a reboot loses.",
                filtered ? "a seccomp filter may forbid one; PEAKPROF_COPIER=on tries"
                         : pp_host_error_text(error));
    return !failed;
}
