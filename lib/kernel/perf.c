/* SPDX-License-Identifier: MIT */
#include "perf.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/host.h"
#include "base/process.h"
#include "lib/host/lock.h"
#include "seccomp.h"

/* Under the lock. */
static struct {
    struct perf_event_attr *event;
    long thread;
    int leader;
    long result;
    _Alignas(16) char stack[16384];
} opening;

__attribute__((no_sanitize("address", "thread"))) static int open_event(void *unused)
{
    (void)unused;
    opening.result = pp_host_syscall(SYS_perf_event_open, (long)opening.event, opening.thread, -1,
                                     opening.leader, PERF_FLAG_FD_CLOEXEC);
    return 0;
}

/* PR_TASK_PERF_EVENTS_DISABLE silently stops the events that its caller opened. So a thread that
 * ends at once opens ours. On a busy machine that takes a time slice, which a program that starts
 * threads without end must not pay each time. */
static bool open_from_another_thread(void)
{
    enum { MOST_YIELDS = 1000, MOST_THREADS = 64 };
    static unsigned threads;
    static PP_THREAD_LOCAL bool is_served;
    if (!is_served && threads == MOST_THREADS)
        return false;
    threads += !is_served;
    is_served = true;
    sigset_t before;
    opening.thread = pp_host_syscall(SYS_gettid, 0, 0, 0, 0, 0);
    pp_block_signals(&before);
    long opener = pp_host_clone(open_event, opening.stack + sizeof(opening.stack),
                                CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                                    CLONE_VFORK | CLONE_UNTRACED);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    /* Some calls, such as unshare(), fail while a second thread is still there. */
    for (int i = 0; opener > 0 && opening.thread == (long)pp_pid() && i < MOST_YIELDS &&
                    pp_host_syscall(SYS_tgkill, (long)pp_pid(), opener, 0, 0, 0) == 0;
         i++)
        sched_yield();
    return opener > 0;
}

int pp_perf_open_in_group(struct perf_event_attr *event, int leader)
{
    int refusal = pp_seccomp_judge_perf();
    if (refusal)
        return refusal;
    event->size = sizeof(*event);
    event->exclude_kernel = 1;
    event->exclude_hv = 1;
    opening.event = event;
    opening.leader = leader;
    /* A filter may kill for the thread. */
    if (event->disabled || pp_seccomp_filters() || !open_from_another_thread()) {
        opening.thread = 0;
        open_event(NULL);
    }
    return (int)opening.result;
}

int pp_perf_open(struct perf_event_attr *event)
{
    return pp_perf_open_in_group(event, -1);
}

int pp_perf_probe(uint32_t type, uint64_t config)
{
    int fd = pp_perf_open(&(struct perf_event_attr){.type = type, .config = config, .disabled = 1});
    if (fd >= 0)
        pp_file_close(fd);
    return PP_MIN(fd, 0);
}

int pp_perf_map(int fd, size_t data_pages, const struct perf_event_mmap_page **page)
{
    if (fd < 0)
        return fd;
    size_t page_size = (size_t)getpagesize();
    /* Read-only, so that the kernel overwrites old records instead of waiting for us. */
    const volatile char *memory =
        mmap(NULL, (1 + data_pages) * page_size, PROT_READ, MAP_SHARED, fd, 0);
    pp_file_close(fd);
    if (memory == MAP_FAILED)
        return -ENOMEM;
    for (size_t i = 0; i <= data_pages; i++)
        (void)memory[i * page_size];
    *page = (const struct perf_event_mmap_page *)(uintptr_t)memory;
    return 0;
}

void pp_perf_unmap(const struct perf_event_mmap_page *page, size_t data_pages)
{
    munmap((void *)(uintptr_t)page, (1 + data_pages) * (size_t)getpagesize());
}

const char *pp_perf_refusal(int error)
{
    char level[16];
    switch (-error) {
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "no hardware counters";
    case EACCES:
    case EPERM:
        pp_file_read_text("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level));
        /* A filter comes before the kernel's own checks, and Docker's says EPERM. */
        return strtol(level, NULL, 10) > 2 && (error == -EACCES || !pp_seccomp_filters())
                   ? "perf_event is denied by kernel.perf_event_paranoid, which must be 2 or less"
                   : "perf_event is denied, as by a container's seccomp policy";
    case -PP_SECCOMP_UNTRIED:
        return "a seccomp filter might kill the program for using perf_event; PEAKPROF_TRY_PERF=1 "
               "tries it in a child process first";
    case -PP_SECCOMP_KILLS:
        return "a seccomp filter would kill the program for using perf_event";
    case ENOSYS:
        return "this kernel or sandbox has no perf_event";
    case EMFILE:
    case ENFILE:
        return "too many open files for perf_event";
    case ENOMEM:
        return "no locked memory left for perf_event; raise `ulimit -l`";
    case EBUSY:
        return "another program holds the counters";
    default:
        return "perf_event refused the request";
    }
}
