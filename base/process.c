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

static uint64_t start_in(const char *path, bool unless_dead)
{
    enum { FIELDS_FROM_NAME_TO_THREADS = 18, FIELDS_FROM_NAME_TO_START = 20 };
    char status[1024];
    struct pp_span name;
    struct pp_span rest = {"", 0};
    struct pp_span field = rest;
    pp_file_read_text(path, status, sizeof(status));
    pp_split_last(pp_span_of(status), ')', &name, &rest);
    bool has_ended = unless_dead && pp_has_prefix(rest, "Z");
    for (int i = 1; i <= FIELDS_FROM_NAME_TO_START; i++) {
        field = pp_split(&rest, " ");
        /* The state is only that of the first thread. */
        if (has_ended && i == FIELDS_FROM_NAME_TO_THREADS && pp_digits_value(field, 10) <= 1)
            return 0;
    }
    return pp_digits_value(field, 10);
}

int pp_own_proc_open(const char *name)
{
    char path[64];
    struct pp_file_info unused;
    PP_COPY(path, pp_file_inspect(-1, "/proc/self/exe", &unused) == 0 ? "/proc/self/"
                                                                      : "/proc/thread-self/");
    size_t length = pp_length(path, sizeof(path));
    pp_copy(path + length, sizeof(path) - length, pp_span_of(name));
    return pp_file_open(path, PP_OPEN_READ);
}

uint64_t pp_process_started(void)
{
    return start_in("/proc/self/stat", false);
}

uint64_t pp_living_process_started(const char *stat_file)
{
    return start_in(stat_file, true);
}

void pp_nap_ms(unsigned ms)
{
    long time[2] = {(long)(ms / 1000), (long)(ms % 1000) * 1000000};
    pp_host_syscall(__NR_nanosleep, (long)time, 0, 0, 0, 0);
}

uint64_t pp_wall_clock_ns(void)
{
    uint64_t now[2] = {0, 0};
    /* Runs are ordered by this clock, and libfaketime wraps even syscall(). */
#if defined(__x86_64__)
    long number = NR_CLOCK_GETTIME;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"((long)CLOCK_WALL), "S"(now)
                     : "rcx", "r11", "memory");
#elif defined(__aarch64__)
    register long number __asm__("x8") = NR_CLOCK_GETTIME;
    register long clock __asm__("x0") = CLOCK_WALL;
    register uint64_t *into __asm__("x1") = now;
    __asm__ volatile("svc 0" : "+r"(clock) : "r"(number), "r"(into) : "memory");
#else
    pp_host_syscall(NR_CLOCK_GETTIME, CLOCK_WALL, (long)now, 0, 0, 0);
#endif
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

static bool is_field(char *line, const void *field)
{
    return pp_has_prefix(pp_span_of(line), field);
}

bool pp_thread_status(const char *field, unsigned base, uint64_t *value)
{
    int fd = pp_file_open("/proc/thread-self/status", PP_OPEN_READ);
    char line[64];
    bool found = fd >= 0 && pp_file_find_line(fd, line, sizeof(line), is_field, field);
    if (fd >= 0)
        pp_file_close(fd);
    struct pp_span digits = pp_skip(pp_span_of(found ? line : ""), pp_span_of(field).length);
    *value = pp_digits_value(pp_trim(digits), base);
    return found;
}

unsigned pp_seccomp_filters(void)
{
    enum { GET_SECCOMP = 21 };
    uint64_t mode;
    uint64_t count = 0;
    /* The filter itself may forbid prctl(), so that is the last resort. */
    if (!pp_thread_status("Seccomp:", 10, &mode))
        return pp_host_syscall(__NR_prctl, GET_SECCOMP, 0, 0, 0, 0) > 0;
    if (mode)
        pp_thread_status("Seccomp_filters:", 10, &count);
    return (unsigned)PP_MAX(count, (uint64_t)(mode != 0));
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
