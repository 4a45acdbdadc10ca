/* SPDX-License-Identifier: MIT */
/* Takes its arguments in turn:
 *   [ and ]    begin and end the region "step"
 *   KIND:NS    runs that long on fake_pmu.c's kind of core; kind 9 has no counters
 *   off, on    stops and starts the events that PAPI has opened, as a move between cores does
 *   work       takes a page fault, and some time
 *   close      closes every descriptor, and opens files that must stay untouched
 *   own        opens a perf event of the program's own, as descriptor 40
 *   thread     measures on a thread that stays
 *   exec       lists the descriptors that another program gets */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <peakprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DESCRIPTORS = 512, FILES = 20 };

__attribute__((weak)) void fake_pmu_run(int kind, uint64_t ns);

static pthread_barrier_t measured;

/* Only a group gives more than one word to a read. */
static void switch_groups(unsigned long request)
{
    uint64_t words[16];
    for (int fd = 3; fd < DESCRIPTORS; fd++)
        if (ioctl(fd, PERF_EVENT_IOC_ID, words) == 0 && read(fd, words, sizeof(words)) > 8)
            ioctl(fd, request, 0);
}

static void work(void)
{
    volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 3000000; i++)
        *page = 1;
}

static void *measure_and_stay(void *unused)
{
    PEAKPROF_BEGIN("other");
    PEAKPROF_END("other");
    pthread_barrier_wait(&measured);
    pause();
    return unused;
}

static void open_own(void)
{
    struct perf_event_attr event = {
        .size = sizeof(event), .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0L, -1L, -1L, 0L);
    dup2(fd, 40);
    close(fd);
}

int main(int count, char **words)
{
    int files = 0;
    pthread_t thread;
    pthread_barrier_init(&measured, NULL, 2);
    for (char **word = words + 1; word < words + count; word++) {
        if (**word == '[') {
            PEAKPROF_BEGIN("step");
        } else if (**word == ']') {
            PEAKPROF_END("step");
        } else if (strchr(*word, ':')) {
            fake_pmu_run(atoi(*word), strtoull(*word + 2, NULL, 10));
        } else if (strcmp(*word, "off") == 0 || strcmp(*word, "on") == 0) {
            switch_groups((*word)[1] == 'n' ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
        } else if (strcmp(*word, "work") == 0) {
            work();
        } else if (strcmp(*word, "close") == 0) {
            for (int fd = 3; fd < DESCRIPTORS; fd++)
                close(fd);
            while (files < FILES)
                files += open(words[0], O_RDONLY) >= 0;
        } else if (strcmp(*word, "own") == 0) {
            open_own();
        } else if (strcmp(*word, "thread") == 0) {
            pthread_create(&thread, NULL, measure_and_stay, NULL);
            pthread_barrier_wait(&measured);
        } else {
            execlp("ls", "ls", "/proc/self/fd", NULL);
        }
    }
    for (int fd = 3; fd < 3 + files; fd++)
        if (lseek(fd, 0, SEEK_CUR) != 0)
            return 1;
    return 0;
}
