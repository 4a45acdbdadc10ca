/* SPDX-License-Identifier: MIT */
#include "session.h"

#include <linux/errno.h>

#include "base/host.h"
#include "base/message.h"
#include "output.h"
#include "places.h"
#include "row.h"
#include "settings/settings.h"
#include "store.h"

struct pp_session pp_session = {.ns_metric = -1};

void pp_session_add_metric(const char *name)
{
    struct pp_process_record *description = &pp_session.description;
    if (pp_equals(pp_span_of(name), "ns"))
        pp_session.ns_metric = (int)description->metric_count;
    PP_COPY(description->metrics[description->metric_count], name);
    description->metric_count++;
}

int pp_session_find_metric(struct pp_span name)
{
    for (uint32_t i = 0; i < pp_session.description.metric_count; i++)
        if (pp_is_word(name, pp_session.description.metrics[i]))
            return (int)i;
    return -1;
}

static void open_capture(void)
{
    pp_output_begin(pp_session.forked);
    struct pp_process_record *process = pp_store_add(sizeof(*process));
    if (!process) {
        pp_warn("cannot allocate memory for the capture; nothing is measured.");
        pp_store_remove_live_file();
        pp_session.disabled = true;
        return;
    }
    struct pp_section section = process->section;
    *process = pp_session.description;
    process->section = section;
    process->pid = pp_process_id();
    process->started = pp_process_started();
    process->rank = pp_settings.rank;
    process->epoch = pp_session.epoch;
    process->peaks = pp_settings.peaks;
    process->log = pp_settings.log;
    pp_machine_name(process->host, sizeof(process->host));
    pp_store_publish(&process->section, PP_SECTION_PROCESS);
    PP_PUBLISH(pp_session.process, process);
    pp_store_open();
    pp_warnings_record();
    pp_modules_record();
}

bool pp_session_open(void)
{
    pp_host_lock();
    if (!pp_session.process && !pp_session.disabled)
        open_capture();
    pp_host_unlock();
    return pp_session.process != NULL;
}

void pp_session_finish(const char *remark)
{
    struct pp_process_record *process = PP_ACQUIRE(pp_session.process);
    /* A child made without fork handlers shares its parent's capture. */
    if (!process || process->complete || process->pid != pp_process_id())
        return;
    pp_host_lock();
    pp_regions_note_unused_settings();
    PP_STORE(process->complete, 1);
    const char *path = pp_output_finish();
    pp_host_unlock();
    if (path && !pp_settings.quiet)
        pp_say("wrote %s (%s%s); read it with `peakprof-report`.", path, process->metrics[0],
               remark);
}

int pp_session_dump(const char *pattern)
{
    char path[PP_PATH_SIZE];
    const char *problem = pp_expand_path(pattern, path, sizeof(path));
    int error = problem ? -EINVAL : pp_session_open() ? pp_output_write(path) : -ENOMEM;
    if (error)
        pp_say("cannot write the capture %s (%s).", pattern,
               problem ? problem : pp_error_text(error));
    return error;
}

void pp_session_reset(void)
{
    pp_host_lock();
    PP_PUBLISH(pp_session.epoch, pp_session.epoch + 1);
    if (pp_session.process)
        PP_STORE(pp_session.process->epoch, pp_session.epoch);
    pp_host_unlock();
}

void pp_session_forget(void)
{
    pp_session.process = NULL;
    pp_session.forked = true;
    __builtin_memset(pp_session.description.incidents, 0, sizeof(pp_session.description.incidents));
    pp_store_forget();
    pp_stacks_forget();
    pp_regions_forget();
    pp_rows_forget();
}

void pp_incident(enum pp_incident incident, const struct pp_region *region)
{
    struct pp_process_record *process = PP_ACQUIRE(pp_session.process);
    if (!process)
        process = &pp_session.description;
    if (__atomic_fetch_add(&process->incidents[incident], 1, __ATOMIC_RELAXED) > 0)
        return;
    const struct pp_region_record *record = region ? PP_ACQUIRE(region->record) : NULL;
    if (record)
        PP_STORE(process->incident_regions[incident], record->section.id);
    if (incident > PP_LAST_MISUSE || pp_session.disabled)
        return;
    if (region)
        pp_say("%s (region \"%s\"). Repeats are only counted.", pp_incident_text(incident),
               pp_excerpt(pp_span_of(region->name)).text);
    else
        pp_say("%s. Repeats are only counted.", pp_incident_text(incident));
}
