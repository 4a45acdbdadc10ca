/* SPDX-License-Identifier: MIT */
/* Prints why the kernel denies this user a ring of software events, or nothing if it gives one.
 * With an argument, the event is the cycle counter. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **words)
{
    (void)words;
    struct perf_event_attr event = {.size = sizeof(event),
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = 1000000,
                                    .context_switch = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    if (count > 1)
        event =
            (struct perf_event_attr){.size = sizeof(event), .exclude_kernel = 1, .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    if (fd < 0)
        printf("perf_event_open: %m");
    else if (mmap(NULL, 2 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
        printf("mapping a perf_event ring: %m");
    return 0;
}
