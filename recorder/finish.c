/* SPDX-License-Identifier: MIT */
#include "finish.h"

#include <linux/errno.h>

#include "base/host.h"
#include "base/message.h"
#include "base/process.h"
#include "code/perf_map.h"
#include "recorder/capture/open.h"
#include "recorder/capture/output.h"
#include "recorder/capture/session.h"
#include "recorder/capture/stacks.h"
#include "recorder/capture/store.h"
#include "row.h"
#include "settings/path_pattern.h"
#include "settings/settings.h"

void pp_session_finish(bool orderly, const char *remark)
{
    struct pp_process_record *process = PP_ACQUIRE(pp_session.process);
    /* A child made without fork handlers shares its parent's capture. */
    if (!process || process->pid != pp_pid())
        return;
    pp_host_lock();
    if (orderly)
        pp_regions_note_unused_settings();
    pp_perf_map_note(&process->perf_map);
    const char *path = pp_output_finish(orderly);
    pp_host_unlock();
    if (path && !pp_settings.quiet)
        pp_print("wrote %s (%s%s); read it with `peakprof-report`.", path,
                 orderly ? pp_session_primary_metric() : "incomplete", remark);
}

static int write_copy(const char *path)
{
    pp_host_lock();
    pp_perf_map_note(&pp_session.process->perf_map);
    pp_host_unlock();
    return pp_output_write(path);
}

int pp_session_dump(const char *pattern)
{
    char path[PP_PATH_SIZE];
    const char *problem = pp_expand_path(pattern, path, sizeof(path));
    int error = problem ? -EINVAL : pp_session_open() ? write_copy(path) : -ENOMEM;
    if (error)
        pp_print("cannot write the capture %s (%s).", pattern,
                 problem            ? problem
                 : error == -EEXIST ? "a file that is no capture is there"
                                    : pp_host_error_text(error));
    return error;
}

/* Another thread may be writing there, but only what the reset is about to discard. */
__attribute__((no_sanitize("thread"))) static void wipe(volatile char *bytes, size_t size)
{
    /* From the start, where a reader looks to tell a wiped peak. */
    for (size_t i = 0; i < size; i++)
        bytes[i] = 0;
}

__attribute__((no_sanitize("thread"))) static void wipe_tags(struct pp_section *section)
{
    if (section->type == PP_SECTION_PEAK) {
        struct pp_peak_record *peak = (void *)section;
        wipe(PP_ITEMS(peak, tags), PP_LOAD(peak->tags.count));
    } else if (section->type == PP_SECTION_LOG) {
        struct pp_log_record *page = (void *)section;
        const struct pp_log_entry *entries = PP_ITEMS(page, entries);
        for (size_t i = 0; i < PP_LOAD(page->entries.count); i++)
            wipe((char *)PP_ITEMS(page, tags) + i * PP_LOG_TAG_BYTES,
                 (size_t)PP_LOAD(entries[i].tag_bytes));
    }
}

void pp_session_reset(void)
{
    pp_host_lock();
    /* A row is cleared at its next use, which may never come, and tags are the user's data. */
    pp_store_visit(wipe_tags);
    PP_PUBLISH(pp_session.epoch, pp_session.epoch + 1);
    if (pp_session.process)
        PP_STORE(pp_session.process->epoch, pp_session.epoch);
    pp_host_unlock();
}

void pp_session_forget(void)
{
    pp_session.process = NULL;
    pp_session.forked = true;
    __builtin_memset(pp_session.early_incidents, 0, sizeof(pp_session.early_incidents));
    pp_warnings_send_to(NULL);
    pp_store_forget();
    pp_stacks_forget();
    pp_regions_forget();
    pp_rows_forget();
}
