/* SPDX-License-Identifier: MIT */
#include "live_view.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "task.h"

static const struct pp_process_record *process_of(const struct live_view *view)
{
    return (const void *)(view->bytes + sizeof(struct pp_file_header));
}

bool live_view_open(struct live_view *view, int fd)
{
    *view = (struct live_view){.fd = fd, .scanned = sizeof(struct pp_file_header)};
    GArray **lists[] = {&view->unpublished, &view->threads, &view->rows, &view->peaks};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = g_array_new(false, false, sizeof(size_t));
    struct stat file;
    void *bytes = fstat(fd, &file) == 0 && file.st_size >= PP_LIVE_UNIT
                      ? mmap(NULL, PP_LIVE_UNIT, PROT_READ, MAP_SHARED, fd, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return false;
    view->bytes = bytes;
    view->size = PP_LIVE_UNIT;
    view->process = *process_of(view);
    return view->process.section.fixed_size >= sizeof(view->process) &&
           view->process.section.size < PP_LIVE_UNIT / 2 && view->process.section.size % 8 == 0;
}

void live_view_close(struct live_view *view)
{
    if (view->bytes)
        munmap(view->bytes, view->size);
    if (view->fd >= 0)
        close(view->fd);
    g_array_unref(view->unpublished);
    g_array_unref(view->threads);
    g_array_unref(view->rows);
    g_array_unref(view->peaks);
}

static void follow_growth(struct live_view *view)
{
    const struct pp_owner_record *owner =
        (const void *)((const char *)process_of(view) + view->process.section.size);
    uint64_t size = PP_ACQUIRE(owner->live_size);
    struct stat file;
    if (size <= view->size || fstat(view->fd, &file) != 0 || size > (uint64_t)file.st_size ||
        size != (size_t)size)
        return;
    void *bytes = mremap(view->bytes, view->size, (size_t)size, MREMAP_MAYMOVE);
    if (bytes != MAP_FAILED) {
        view->bytes = bytes;
        view->size = (size_t)size;
    }
}

/* False if it is still being written. */
static bool take(struct live_view *view, size_t at)
{
    const struct pp_section *section = (const void *)(view->bytes + at);
    uint16_t type = PP_ACQUIRE(section->type);
    size_t size = MIN(section->fixed_size, view->size - at);
    if (type == PP_SECTION_THREAD && size >= sizeof(struct pp_thread_record))
        g_array_append_val(view->threads, at);
    if (type == PP_SECTION_ROW && size >= sizeof(struct pp_row_record))
        g_array_append_val(view->rows, at);
    if (type == PP_SECTION_PEAK && size >= sizeof(struct pp_peak_record))
        g_array_append_val(view->peaks, at);
    return type != PP_SECTION_PADDING || !section->id;
}

void live_view_update(struct live_view *view)
{
    follow_growth(view);
    for (guint i = view->unpublished->len; i--;)
        if (take(view, g_array_index(view->unpublished, size_t, i)))
            g_array_remove_index_fast(view->unpublished, i);
    while (view->size - view->scanned >= sizeof(struct pp_section)) {
        const struct pp_section *section = (const void *)(view->bytes + view->scanned);
        uint32_t size = PP_ACQUIRE(section->size);
        if (size < sizeof(*section) || size % 8 || size > view->size - view->scanned)
            break;
        if (!take(view, view->scanned))
            g_array_append_val(view->unpublished, view->scanned);
        view->scanned += size;
    }
}

uint64_t live_view_epoch(const struct live_view *view)
{
    return PP_LOAD(process_of(view)->epoch);
}

uint64_t live_view_now(const struct live_view *view)
{
    const struct pp_process_record *process = &view->process;
#ifdef __x86_64__
    if (process->ns_per_tick)
        return pp_wide_product(__builtin_ia32_rdtsc() - process->clock_origin, process->ns_per_tick)
            .high;
#endif
    return monotonic_ns() - process->clock_origin;
}

uint64_t live_view_time(const struct live_view *view, uint64_t monotonic)
{
    enum { UNINTERRUPTED_NS = 20000, TRIES = 8 };
    for (int tries = 1;; tries++) {
        uint64_t before = monotonic_ns();
        uint64_t now = live_view_now(view);
        if (monotonic_ns() - before < UNINTERRUPTED_NS || tries == TRIES)
            return less(now, less(before, monotonic));
    }
}

static const void *item_of(const struct live_view *view, const void *record, struct pp_array array,
                           uint64_t index, size_t size)
{
    uint64_t at =
        (uint64_t)((const char *)record - view->bytes) + array.offset + index * array.stride;
    return index < array.count && at % 8 == 0 && at <= view->size - size ? view->bytes + at : NULL;
}

uint64_t live_view_mean_ns(const struct live_view *view, const struct pp_row_record *row)
{
    /* Where time is measured, it comes last. */
    const struct pp_metric_figures *time =
        item_of(view, row, row->metrics, row->metrics.count - 1, sizeof(*time));
    uint64_t count = time ? PP_LOAD(time->figures.count) : 0;
    return count ? less(PP_LOAD(time->figures.sum), PP_LOAD(row->suspended_ns)) / count : 0;
}

uint64_t live_view_last_interval(const struct live_view *view, const struct pp_row_record *row)
{
    const uint64_t *interval = item_of(view, row, row->recent_intervals,
                                       (PP_LOAD(row->begun) - 1) % PP_RECENT_INTERVALS, 8);
    return interval ? PP_LOAD(*interval) : 0;
}
