/* SPDX-License-Identifier: MIT */
#include "perf_diagnosis.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/core_kinds.h"
#include "base/process.h"
#include "tools/report/util/fmt.h"

enum { KILLED = -1, MOST_PARANOID = 2 };

int paranoid_level(void)
{
    char level[16];
    pp_file_read_text("/proc/sys/kernel/perf_event_paranoid", level, sizeof(level));
    return (int)strtol(level, NULL, 10);
}

/* 0, an errno or KILLED. In a child, since a seccomp filter may kill for it. */
static int try_event(uint32_t type, uint64_t config)
{
    pid_t child = fork();
    if (child == 0) {
        struct perf_event_attr event = {.size = sizeof(event),
                                        .type = type,
                                        .config = config,
                                        .exclude_kernel = 1,
                                        .exclude_hv = 1};
        prctl(PR_SET_DUMPABLE, 0);
        _exit(syscall(SYS_perf_event_open, &event, 0L, -1L, -1L, 0L) >= 0 ? 0 : errno);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED;
}

static struct verdict blame_filter(void)
{
    static const char docker[] =
        "docker run --cap-add PERFMON (before Docker 23.0, --security-opt seccomp=unconfined), or "
        "allow perf_event_open in the sandbox";
    return (struct verdict){
        "a seccomp filter blocks perf_event, as a container's does",
        paranoid_level() > MOST_PARANOID
            ? fmt("%s; and on the host, sudo sysctl kernel.perf_event_paranoid=2", docker)
            : docker};
}

/* A filter comes before the kernel's own checks, and Docker's says EPERM. */
static struct verdict explain_refusal(int error)
{
    bool is_denied = error == EACCES || error == EPERM;
    if (error == KILLED || (pp_seccomp_filters() && (error == EPERM || error == ENOSYS)))
        return blame_filter();
    if (is_denied && paranoid_level() > MOST_PARANOID)
        return (struct verdict){
            fmt("kernel.perf_event_paranoid is %d, and must be 2 or less", paranoid_level()),
            "sudo sysctl kernel.perf_event_paranoid=2 (for a container, on its host)"};
    if (is_denied && pp_seccomp_filters())
        return blame_filter();
    if (is_denied)
        return (struct verdict){"a security module, such as SELinux, denies perf_event",
                                "allow the class perf_event in its policy"};
    if (error == ENOSYS)
        return (struct verdict){"this kernel has no perf_event, as in gVisor, WSL 1 or qemu-user",
                                "run on Linux itself, built with CONFIG_PERF_EVENTS"};
    if (error == EBUSY)
        return (struct verdict){"another program holds the counters", "stop that profiler"};
    return (struct verdict){fmt("perf_event refused the request (%s)", strerror(error)),
                            error == EMFILE ? "raise `ulimit -n`" : "see `dmesg | grep -i perf`"};
}

static struct verdict explain_absence(void)
{
    static const char for_guest[] =
        "use a physical machine, or give this one a PMU (qemu -cpu host,pmu=on)";
    static const char for_host[] = "install a newer kernel; `dmesg | grep -i 'pmu\\|performance "
                                   "events'` says what this one found";
    char processor[8192];
    pp_file_read_text("/proc/cpuinfo", processor, sizeof(processor));
    if (strstr(processor, " hypervisor"))
        return (struct verdict){"no hardware counters: this virtual machine has no PMU", for_guest};
    /* Only x86 has these, and tells of a hypervisor among them. */
    if (strstr(processor, "\nflags"))
        return (struct verdict){
            "no hardware counters: the kernel has no driver for this processor's PMU", for_host};
    return (struct verdict){
        "no hardware counters: the kernel found no PMU",
        fmt("in a virtual machine, %s; else enable the PMU in the device tree, or %s", for_guest,
            for_host)};
}

struct verdict diagnose_hardware_events(void)
{
    int error = try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    if (!error)
        return (struct verdict){NULL, NULL};
    /* Without a PMU, no permission would help. */
    struct pp_core_kinds kinds;
    pp_core_kinds_find(&kinds);
    return error == ENOENT || error == ENODEV || error == EOPNOTSUPP ||
                   (kinds.is_known && kinds.count == 0)
               ? explain_absence()
               : explain_refusal(error);
}

struct verdict diagnose_software_events(void)
{
    int error = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    return error ? explain_refusal(error) : (struct verdict){NULL, NULL};
}
