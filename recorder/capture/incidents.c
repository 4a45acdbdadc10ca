/* SPDX-License-Identifier: MIT */
#include "incidents.h"

#include "base/message.h"
#include "region.h"
#include "session.h"

void pp_incident(enum pp_incident incident, const struct pp_region *region)
{
    const struct pp_process_record *process = PP_ACQUIRE(pp_session.process);
    struct pp_incident_count *all =
        process ? PP_ITEMS(process, incidents) : pp_session.early_incidents;
    bool first = __atomic_fetch_add(&all[incident].count, 1, __ATOMIC_RELAXED) == 0;
    const struct pp_region_record *record = region ? PP_ACQUIRE(region->record) : NULL;
    if (record) {
        uint64_t *own = PP_ITEMS(record, incidents);
        __atomic_fetch_add(&own[incident], 1, __ATOMIC_RELAXED);
        if (first)
            PP_STORE(all[incident].first_region, record->section.id);
    }
    if (!first || !pp_incident_is_misuse(incident) || pp_session.disabled)
        return;
    if (region)
        pp_print("%s (region \"%s\"). Repeats are only counted.%s", pp_incident_text(incident),
                 pp_excerpt(pp_span_of(region->name)).text,
                 incident == PP_WRONG_ORDER ? " Iterations that overlap should be jobs." : "");
    else
        pp_print("%s. Repeats are only counted.", pp_incident_text(incident));
}
