/* SPDX-License-Identifier: MIT */
#include "cpu_timer.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/host.h"
#include "base/process.h"

/* From this version of Linux on, the signal is raised by the thread itself as it leaves the kernel.
 */
#if defined(__x86_64__)
enum { FIRST_SAFE_VERSION = 510 };
#elif defined(__aarch64__)
enum { FIRST_SAFE_VERSION = 516 };
#else
enum { FIRST_SAFE_VERSION = INT32_MAX };
#endif

static bool is_safe(void)
{
    struct utsname system;
    char *rest;
    if (pp_seccomp_filters() || uname(&system) != 0)
        return false;
    long version = 100 * strtol(system.release, &rest, 10);
    return *rest == '.' && version + strtol(rest + 1, NULL, 10) >= FIRST_SAFE_VERSION;
}

int pp_cpu_timer_start(int signal, void *mark)
{
    struct sigevent event = {
        .sigev_value.sival_ptr = mark, .sigev_signo = signal, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = (pid_t)pp_thread_id();
    struct itimerspec period = {{0, PP_CPU_TIMER_NS}, {0, PP_CPU_TIMER_NS}};
    int timer;
    if (!is_safe() || pp_host_syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, (long)&event,
                                      (long)&timer, 0, 0) != 0)
        return PP_NO_CPU_TIMER;
    pp_host_syscall(SYS_timer_settime, timer, 0, (long)&period, 0, 0);
    return timer;
}

void pp_cpu_timer_stop(int timer)
{
    if (timer != PP_NO_CPU_TIMER)
        pp_host_syscall(SYS_timer_delete, timer, 0, 0, 0, 0);
}

bool pp_comes_from_kernel(const ucontext_t *context, bool has_faulted)
{
#if defined(__x86_64__)
    /* `syscall` leaves its return address in %rcx, and a fault sets the resume flag. */
    enum { RESUME_FLAG = 1 << 16 };
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_RCX] == registers[REG_RIP] ||
           (has_faulted && registers[REG_EFL] & RESUME_FLAG);
#elif defined(__aarch64__)
    const uint32_t supervisor_call = 0xd4000001;
    const uint32_t *next = (const uint32_t *)context->uc_mcontext.pc;
    (void)has_faulted;
    return (uintptr_t)next % 4096 && next[-1] == supervisor_call;
#else
    (void)context, (void)has_faulted;
    return false;
#endif
}
