/* SPDX-License-Identifier: MIT */
#include "open.h"

#include "base/host.h"
#include "base/process.h"
#include "code/perf_map.h"
#include "format/warning.h"
#include "modules.h"
#include "output.h"
#include "session.h"
#include "settings/settings.h"
#include "store.h"

static void record_warning_of(unsigned code, const char *text, struct pp_span region)
{
    size_t size = sizeof(struct pp_warning_record);
    struct pp_warning_record layout = {.code = code};
    layout.text = pp_array_append(&size, 1, pp_span_of(text).length);
    layout.region = pp_array_append(&size, 1, region.length);
    struct pp_warning_record *record = PP_STORE_ADD(layout, size);
    if (record) {
        __builtin_memcpy(PP_ITEMS(record, text), text, layout.text.count);
        __builtin_memcpy(PP_ITEMS(record, region), region.start, region.length);
        pp_store_publish(&record->section, PP_SECTION_WARNING);
    }
}

static void record_warning(unsigned code, const char *text)
{
    record_warning_of(code, text, pp_span_of(""));
}

/* Ahead of time, since the process may die, and another one may have the region. */
static void record_budgeted_regions(void)
{
    for (size_t i = 0; i < pp_settings.budget_count; i++) {
        struct pp_span region = pp_settings.budgets[i].region;
        char text[512];
        pp_format(text, sizeof(text),
                  "PEAKPROF_BUDGET names \"%s\", which is no region of this process.",
                  pp_excerpt(region).text);
        record_warning_of(PP_WARNING_UNUSED_BUDGET, text, region);
    }
}

static struct pp_process_record *record_process(const struct pp_owner_record *owner)
{
    struct pp_process_record *description = &pp_session.description;
    size_t size = sizeof(*description);
    description->metrics =
        pp_array_append(&size, sizeof(struct pp_metric), pp_session.metric_count);
    description->incidents =
        pp_array_append(&size, sizeof(struct pp_incident_count), PP_INCIDENT_KINDS);
    description->run_id = owner->run_id;
    description->process_id = owner->process_id;
    description->pid = owner->pid;
    description->started = owner->started;
    description->rank = owner->rank;
    description->epoch = pp_session.epoch;
    description->peaks = pp_settings.peaks;
    description->log = pp_settings.log;
    pp_machine_name(description->host, sizeof(description->host));
    pp_perf_map_note(&description->perf_map);
    struct pp_process_record *process = PP_STORE_ADD(*description, size);
    if (!process)
        return NULL;
    __builtin_memcpy(PP_ITEMS(process, metrics), pp_session.metrics,
                     pp_session.metric_count * sizeof(struct pp_metric));
    __builtin_memcpy(PP_ITEMS(process, incidents), pp_session.early_incidents,
                     sizeof(pp_session.early_incidents));
    pp_store_publish(&process->section, PP_SECTION_PROCESS);
    return process;
}

static void open_capture(void)
{
    struct pp_process_record *process = record_process(pp_output_prepare());
    if (!process) {
        pp_warn(PP_WARNING_UNMEASURED,
                "cannot allocate memory for the capture; nothing is measured.");
        pp_store_remove_live_file();
        pp_session.disabled = true;
        return;
    }
    PP_PUBLISH(pp_session.process, process);
    pp_output_begin(process);
    pp_warnings_send_to(record_warning);
    record_budgeted_regions();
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
