/* SPDX-License-Identifier: MIT */
#include "perf_ring.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static size_t locked;

static size_t allowance(void)
{
    enum { LEAST = 192 << 10, MOST = 16 << 20 };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return (size_t)CLAMP(limit.rlim_cur / 4, LEAST, MOST);
}

bool perf_ring_open(struct perf_ring *ring, struct perf_event_attr event, pid_t tid, size_t bytes,
                    bool luxury)
{
    size_t page = (size_t)getpagesize();
    size_t size = page + MAX(bytes, page);
    if (locked + size > allowance() / (luxury ? 2 : 1))
        return false;
    event.size = sizeof(event);
    event.type = PERF_TYPE_SOFTWARE;
    event.exclude_kernel = event.exclude_hv = event.use_clockid = 1;
    event.clockid = CLOCK_MONOTONIC;
    /* Nobody waits on the ring, and a wake-up would cost the program an interrupt. */
    event.watermark = 1;
    event.wakeup_watermark = (uint32_t)(size - page);
    ring->fd = (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (ring->fd < 0)
        return false;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (memory == MAP_FAILED) {
        close(ring->fd);
        return false;
    }
    ring->page = memory;
    locked += size;
    return true;
}

void perf_ring_close(struct perf_ring *ring)
{
    if (!ring->page)
        return;
    size_t size = (size_t)(ring->page->data_offset + ring->page->data_size);
    munmap(g_steal_pointer(&ring->page), size);
    close(ring->fd);
    locked -= size;
}

size_t perf_ring_unread(const struct perf_ring *ring)
{
    if (!ring->page)
        return 0;
    return (size_t)(__atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) -
                    ring->page->data_tail);
}

bool perf_ring_is_full(const struct perf_ring *ring, size_t record_size)
{
    enum { NOTE_OF_LOSS = 64 };
    return ring->page &&
           perf_ring_unread(ring) + record_size + NOTE_OF_LOSS >= ring->page->data_size;
}

static void copy_out(const struct perf_event_mmap_page *page, void *into, size_t size)
{
    const char *data = (const char *)page + page->data_offset;
    size_t at = (size_t)(page->data_tail & (page->data_size - 1));
    size_t first = MIN(size, (size_t)page->data_size - at);
    memcpy(into, data + at, first);
    memcpy((char *)into + first, data, size - first);
}

const struct perf_event_header *perf_ring_next(struct perf_ring *ring)
{
    static union {
        struct perf_event_header header;
        uint64_t room[(UINT16_MAX + 1) / sizeof(uint64_t)];
    } record;
    if (!perf_ring_unread(ring))
        return NULL;
    copy_out(ring->page, &record, sizeof(record.header));
    copy_out(ring->page, &record, record.header.size);
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + record.header.size,
                     __ATOMIC_RELEASE);
    return &record.header;
}
