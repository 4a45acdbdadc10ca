/* SPDX-License-Identifier: MIT */
#include "plan.h"

#include <asm/unistd.h>
#include <linux/errno.h>

#include "base/host.h"
#include "base/memory.h"
#include "base/message.h"

/* The C library's headers have these, and the kernel's do not. */
enum { UNIX_FAMILY = 1, STREAM = 1, CLOSE_ON_EXEC = 02000000, NO_SIGNAL = 0x4000 };

static int connect_to(const char *folder)
{
    struct {
        uint16_t family;
        char path[108];
    } address = {UNIX_FAMILY, ""};
    int held = pp_file_open(folder, PP_OPEN_READ);
    if (held < 0)
        return held;
    /* The folder's own path may be too long for an address. */
    pp_format(address.path, sizeof(address.path), "/proc/self/fd/%d/" PP_PLANNER_SOCKET, held);
    long fd = pp_host_syscall(__NR_socket, UNIX_FAMILY, STREAM | CLOSE_ON_EXEC, 0, 0, 0);
    long error = fd < 0 ? fd : -EINTR;
    while (error == -EINTR)
        error = pp_host_syscall(__NR_connect, fd, (long)&address, sizeof(address), 0, 0);
    pp_file_close(held);
    if (error && fd >= 0)
        pp_file_close((int)fd);
    return (int)(error ? error : fd);
}

/* `call` is sendmsg or recvmsg. */
static bool transfer(long call, int fd, const void *bytes, size_t size)
{
    struct {
        const char *start;
        size_t size;
    } left = {bytes, size};
    uintptr_t message[7] = {[2] = (uintptr_t)&left, [3] = 1};
    while (left.size) {
        long moved = pp_host_syscall(call, fd, (long)message, NO_SIGNAL, 0, 0);
        if (moved == -EINTR)
            continue;
        if (moved <= 0)
            return false;
        left.start += moved;
        left.size -= (size_t)moved;
    }
    return true;
}

static const struct pp_plan *receive(int fd)
{
    static const struct pp_plan empty = {.size = sizeof(empty)};
    struct pp_plan head = {0};
    if (!transfer(__NR_recvmsg, fd, &head, sizeof(head)))
        return NULL;
    if (head.size <= sizeof(head))
        return &empty;
    pp_host_lock();
    struct pp_plan *plan = pp_allocate(head.size);
    pp_host_unlock();
    if (!plan)
        return NULL;
    *plan = head;
    return transfer(__NR_recvmsg, fd, plan->functions, head.size - sizeof(head)) ? plan : NULL;
}

const struct pp_plan *pp_plan_ask(const char *folder, const struct pp_plan_request *request,
                                  const struct pp_choice *choices)
{
    int fd = folder && *folder ? connect_to(folder) : -1;
    if (fd < 0)
        return NULL;
    bool sent = transfer(__NR_sendmsg, fd, request, sizeof(*request)) &&
                transfer(__NR_sendmsg, fd, choices, request->choice_count * sizeof(*choices));
    const struct pp_plan *plan = sent ? receive(fd) : NULL;
    pp_file_close(fd);
    return plan;
}

const struct pp_planned_function *pp_plan_find(const struct pp_plan *plan, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = plan->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (plan->functions[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < plan->count && plan->functions[low].address == address ? &plan->functions[low]
                                                                        : NULL;
}
