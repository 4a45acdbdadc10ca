/* SPDX-License-Identifier: MIT */
/* Preloaded: a machine that the test describes. Where the folder FAKE_ROOT has a file of /sys or
 * /proc, that is read instead. Hardware events are made up, and only fake_pmu_run() advances them.
 *
 * FAKE_REFUSAL is an errno for every event, and FAKE_OLD_KERNEL refuses a PMU's type in `config`.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum { FIRST_TYPE = 80, KINDS = 2, ARM_CYCLES = 0x11, MAX_GROUPS = 256 };

static struct group {
    uint64_t id;
    int kind;
    int count;
    int is_cycles[2];
    uint64_t enabled;
    uint64_t running;
} groups[MAX_GROUPS];
static int group_count;

long syscall(long number, ...);

static long real(long number, const long *words)
{
    static __typeof__(syscall) *next;
    if (!next)
        next = (__typeof__(syscall) *)dlsym(RTLD_NEXT, "syscall");
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* Each ns takes 3 cycles and 2 instructions. A `kind` that is none leaves all scheduled out. */
void fake_pmu_run(int kind, uint64_t ns)
{
    for (int i = 0; i < group_count; i++) {
        groups[i].enabled += ns;
        groups[i].running += groups[i].kind == kind ? ns : 0;
    }
}

static uint64_t id_of(long fd)
{
    uint64_t id = 0;
    int saved = errno;
    real(SYS_ioctl, (long[6]){fd, (long)PERF_EVENT_IOC_ID, (long)&id});
    errno = saved;
    return id;
}

static struct group *group_of(long fd)
{
    uint64_t id = group_count ? id_of(fd) : 0;
    for (int i = 0; i < group_count; i++)
        if (groups[i].id == id)
            return &groups[i];
    return NULL;
}

static long refuse(int error)
{
    errno = error;
    return -1;
}

static long open_event(long *words)
{
    struct perf_event_attr event = *(const struct perf_event_attr *)words[0];
    const char *refusal = getenv("FAKE_REFUSAL");
    if (refusal)
        return refuse(atoi(refusal));
    if (event.type == PERF_TYPE_SOFTWARE)
        return real(SYS_perf_event_open, words);
    int is_generic = event.type == PERF_TYPE_HARDWARE;
    int type = (int)(is_generic ? event.config >> 32 : event.type);
    if (is_generic && type && getenv("FAKE_OLD_KERNEL"))
        return refuse(EINVAL);
    if ((type && (type < FIRST_TYPE || type >= FIRST_TYPE + KINDS)) || group_count == MAX_GROUPS)
        return refuse(ENOENT);
    int is_cycles = (uint32_t)event.config == (is_generic ? PERF_COUNT_HW_CPU_CYCLES : ARM_CYCLES);
    event.type = PERF_TYPE_SOFTWARE;
    event.config = PERF_COUNT_SW_DUMMY;
    words[0] = (long)&event;
    long fd = real(SYS_perf_event_open, words);
    words[0] = 0;
    struct group *group = (int)words[3] < 0 ? NULL : group_of(words[3]);
    if (fd >= 0 && !group) {
        group = &groups[group_count++];
        *group = (struct group){.id = id_of(fd), .kind = type ? type - FIRST_TYPE : 0};
    }
    if (fd >= 0)
        group->is_cycles[group->count++] = is_cycles;
    return fd;
}

static long read_group(const struct group *group, uint64_t *into)
{
    into[0] = (uint64_t)group->count;
    into[1] = group->enabled;
    into[2] = group->running;
    for (int i = 0; i < group->count; i++)
        into[3 + i] = group->running * (group->is_cycles[i] ? 3 : 2);
    return (3 + group->count) * (long)sizeof(*into);
}

static long open_file(long *words)
{
    const char *root = getenv("FAKE_ROOT");
    const char *path = (const char *)words[1];
    if (root && (strncmp(path, "/sys/", 5) == 0 || strncmp(path, "/proc/", 6) == 0)) {
        char fake[1024];
        snprintf(fake, sizeof(fake), "%s%s", root, path);
        long fd = real(SYS_openat, (long[6]){words[0], (long)fake, words[2]});
        if (fd >= 0 || strstr(path, "/event_source/"))
            return fd;
    }
    return real(SYS_openat, words);
}

long syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long); /* NOLINT(clang-analyzer-valist.Uninitialized) */
    va_end(arguments);
    const struct group *group = number == SYS_read ? group_of(words[0]) : NULL;
    return group                           ? read_group(group, (uint64_t *)words[1])
           : number == SYS_perf_event_open ? open_event(words)
           : number == SYS_openat          ? open_file(words)
                                           : real(number, words);
}
