/* SPDX-License-Identifier: MIT */
#include "task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int open_file(const struct task *task, const char *name)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", (int)task->pid, (int)task->tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_again(const struct task *task, int *fd, const char *name, char *text, size_t size)
{
    if (*fd < 0 && (*fd = open_file(task, name)) < 0)
        return false;
    ssize_t length = pread(*fd, text, size - 1, 0);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

static bool read_once(const struct task *task, const char *name, char *text, size_t size)
{
    int fd = -1;
    bool read = read_again(task, &fd, name, text, size);
    if (fd >= 0)
        close(fd);
    return read;
}

void task_close(struct task *task)
{
    if (task->call_file >= 0)
        close(task->call_file);
    if (task->schedule_file >= 0)
        close(task->schedule_file);
    task->call_file = task->schedule_file = -1;
}

enum task_state task_look(struct task *task, struct system_call *call)
{
    char text[256];
    if (!read_again(task, &task->call_file, "syscall", text, sizeof(text)))
        return errno == ESRCH || !task_exists(task) ? TASK_GONE : TASK_HIDDEN;
    if (text[0] == 'r')
        return TASK_RUNNABLE;
    char *rest;
    memset(call, 0, sizeof(*call));
    call->number = strtol(text, &rest, 10);
    for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(call->arguments); i++)
        call->arguments[i] = strtoull(rest, &rest, 16);
    call->sp = strtoull(rest, &rest, 16);
    call->pc = strtoull(rest, &rest, 16);
    return call->pc ? TASK_ASLEEP : TASK_GONE;
}

bool task_schedule(struct task *task, struct schedule *schedule)
{
    char text[96];
    if (!read_again(task, &task->schedule_file, "schedstat", text, sizeof(text)))
        return false;
    char *rest;
    schedule->run_ns = strtoull(text, &rest, 10);
    schedule->queued_ns = strtoull(rest, &rest, 10);
    schedule->turns = strtoull(rest, &rest, 10);
    return schedule->turns > 0;
}

bool task_sleeps_on(struct task *task, const struct system_call *call, uint64_t turns)
{
    struct system_call now;
    struct schedule schedule = {0};
    if (task_look(task, &now) != TASK_ASLEEP)
        return false;
    task_schedule(task, &schedule);
    return memcmp(&now, call, sizeof(now)) == 0 && schedule.turns == turns;
}

struct task_status task_status(const struct task *task)
{
    enum { STATE_FIELD = 3, KERNEL_TIME_FIELD = 15, CORE_FIELD = 39 };
    struct task_status status = {0};
    char text[1024];
    const char *at = read_once(task, "stat", text, sizeof(text)) ? strrchr(text, ')') : NULL;
    for (int field = STATE_FIELD; at && (at = strchr(at + 1, ' ')); field++) {
        if (field == STATE_FIELD)
            status.state = at[1];
        if (field == KERNEL_TIME_FIELD)
            status.kernel_ns =
                strtoull(at, NULL, 10) * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
        if (field == CORE_FIELD)
            status.core = (int)strtol(at, NULL, 10);
    }
    return status;
}

int task_core(const struct task *task)
{
    struct task_status status = task_status(task);
    return status.state == 'R' ? status.core : -1;
}

uint64_t task_transfers(const struct task *task)
{
    char text[256];
    const char *reads = read_once(task, "io", text, sizeof(text)) ? strstr(text, "syscr:") : NULL;
    const char *writes = reads ? strstr(reads, "syscw:") : NULL;
    return writes ? strtoull(strchr(reads, ' '), NULL, 10) + strtoull(strchr(writes, ' '), NULL, 10)
                  : UINT64_MAX;
}

bool task_exists(const struct task *task)
{
    int saved = errno;
    int fd = open_file(task, "");
    bool exists = fd >= 0 || errno != ENOENT;
    if (fd >= 0)
        close(fd);
    errno = saved;
    return exists;
}

char *task_name(const struct task *task)
{
    char name[64];
    char program[64];
    struct task first = task_of(task->pid, task->pid);
    if (!read_once(task, "comm", name, sizeof(name)) ||
        !read_once(&first, "comm", program, sizeof(program)) || strcmp(name, program) == 0)
        return NULL;
    return g_strndup(name, strlen(name) - 1);
}

uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
