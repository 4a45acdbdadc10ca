/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the core would give a process less than the kernel does: its stack, its children, its
 * threads and its standard error. */
#include "vgtool/core/core.h"

#include <pub_tool_libcfile.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_vkiscnums.h>

#include "base/host.h"
#include "base/message.h"

/* The core asks before it reads its options, and would stop at 16 MiB. */
PP_WRAP(Int, get_limit, "vgPlain_getrlimit", (Int resource, struct vki_rlimit *limit))
{
    const UWord largest_stack = 16UL << 30; /* of the 64 GiB that it shares with the core */
    Int result = real_get_limit(resource, limit);
    if (resource == VKI_RLIMIT_STACK && result == 0 && !VG_(clo_main_stacksize))
        VG_(clo_main_stacksize) = (Word)PP_MIN(limit->rlim_cur, largest_stack);
    return result;
}

PP_WRAP(Bool, follows_child, "vgPlain_should_we_trace_this_child",
        (const HChar *path, const HChar **arguments))
{
    /* The core keeps a script's `ulimit -s` to itself. */
    VG_(setrlimit)(VKI_RLIMIT_STACK, &VG_(client_rlimit_stack));
    if (!real_follows_child(path, arguments))
        return False;
    Bool is_privileged = False;
    VG_(check_executable)(&is_privileged, path, False);
    if (is_privileged)
        pp_print("%s is set-id or has capabilities, so it runs outside Valgrind.", path);
    return !is_privileged;
}

PP_WRAP(ThreadId, add_thread, "vgPlain_alloc_ThreadState", (void))
{
    enum { EXIT_PAST_LIMIT = 2 };
    for (ThreadId tid = 1; tid < VG_N_THREADS; tid++)
        if (!VG_(is_valid_tid)(tid))
            return real_add_thread();
    pp_print("the program is past the limit of %u threads at once under Valgrind; exiting. "
             "`peakprof-run --tool --max-threads=N` allows N - 1.",
             VG_N_THREADS - 1);
    VG_(exit)(EXIT_PAST_LIMIT);
}

/* Every message passes here. A SIGPIPE from it would be handed to the program. */
PP_WRAP(Int, write, "vgPlain_write", (Int fd, const void *bytes, Int count))
{
    const uint64_t broken_pipe = 1ULL << (VKI_SIGPIPE - 1);
    if (fd != VG_(log_output_sink).fd)
        return real_write(fd, bytes, count);
    uint64_t mask = 0;
    uint64_t pending = 0;
    pp_host_syscall(__NR_rt_sigprocmask, VKI_SIG_BLOCK, (long)&broken_pipe, (long)&mask,
                    sizeof(mask), 0);
    pp_host_syscall(__NR_rt_sigpending, (long)&pending, sizeof(pending), 0, 0, 0);
    Int written = real_write(fd, bytes, count);
    if (written != count && !(pending & broken_pipe))
        pp_host_syscall(__NR_rt_sigtimedwait, (long)&broken_pipe, 0,
                        (long)&(struct vki_timespec){0}, sizeof(mask), 0);
    pp_host_syscall(__NR_rt_sigprocmask, VKI_SIG_SETMASK, (long)&mask, 0, sizeof(mask), 0);
    return written;
}

/* With no standard error, the core would keep number 2 for its messages: it would refuse the
 * program that number, and with it the first file that it opens. */
PP_WRAP(void, open_log, "vgPlain_init_log_xml_sinks",
        (Int log_kind, Int xml_kind, Int log_fd, Int xml_fd))
{
    enum { STANDARD_ERROR = 2, NOWHERE = -1 };
    bool is_closed =
        log_fd == STANDARD_ERROR && pp_host_syscall(__NR_fcntl, log_fd, VKI_F_GETFD, 0, 0, 0) < 0;
    real_open_log(log_kind, xml_kind, is_closed ? NOWHERE : log_fd, xml_fd);
}
