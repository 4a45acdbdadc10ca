/* SPDX-License-Identifier: MIT */
#include "process.h"

#include <asm/unistd.h>
#include <linux/utsname.h>

#include "host.h"
#include "text.h"

enum { CLOCK_WALL = 0 };
#ifdef __NR_clock_gettime64
#define NR_CLOCK_GETTIME __NR_clock_gettime64
#else
#define NR_CLOCK_GETTIME __NR_clock_gettime
#endif

uint32_t pp_thread_id(void)
{
    return (uint32_t)pp_host_syscall(__NR_gettid, 0, 0, 0, 0, 0);
}

uint64_t pp_pid(void)
{
    return (uint64_t)pp_host_syscall(__NR_getpid, 0, 0, 0, 0, 0);
}

uint64_t pp_process_started(void)
{
    enum { FIELDS_FROM_NAME_TO_START = 20 };
    char status[1024];
    struct pp_span name;
    struct pp_span rest = {"", 0};
    struct pp_span field = rest;
    pp_file_read_text("/proc/self/stat", status, sizeof(status));
    pp_split_last(pp_span_of(status), ')', &name, &rest);
    for (int i = 0; i < FIELDS_FROM_NAME_TO_START; i++)
        field = pp_split(&rest, " ");
    uint64_t ticks = 0;
    for (size_t i = 0; i < field.length; i++)
        ticks = ticks * 10 + (uint64_t)(field.start[i] - '0');
    return ticks;
}

uint64_t pp_wall_clock_ns(void)
{
    uint64_t now[2] = {0, 0};
    pp_host_syscall(NR_CLOCK_GETTIME, CLOCK_WALL, (long)now, 0, 0, 0);
    return now[0] * 1000000000 + now[1];
}

void pp_machine_name(char *name, size_t size)
{
    struct new_utsname machine = {0};
    pp_host_syscall(__NR_uname, (long)&machine, 0, 0, 0, 0);
    pp_copy(name, size, pp_span_of(machine.nodename));
}

void pp_working_folder(char folder[PP_PATH_SIZE])
{
    if (pp_host_syscall(__NR_getcwd, (long)folder, PP_PATH_SIZE, 0, 0, 0) < 0)
        pp_copy(folder, PP_PATH_SIZE, pp_span_of("."));
}

uint64_t pp_unique_id(void)
{
    static uint32_t calls;
    char machine[sizeof(struct new_utsname) / 6];
    pp_machine_name(machine, sizeof(machine));
    uint64_t id = pp_hash_step(pp_hash_text(pp_span_of(machine)), pp_pid());
    id = pp_hash_step(id, __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED));
    /* Containers may share a name and a pid, but hardly a stack's address too. */
    return pp_hash_step(pp_hash_step(id, (uintptr_t)machine), pp_wall_clock_ns()) | 1;
}
