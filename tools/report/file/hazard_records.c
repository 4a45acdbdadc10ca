/* SPDX-License-Identifier: MIT */
#include "reading.h"
#include "tools/report/model/hazards.h"
#include "tools/report/util/intern.h"

bool read_hazard(struct reading *reading, const void *section)
{
    const struct pp_hazard_record *record = section;
    struct region *region = BY_ID(reading->regions, record->region);
    reading->sections.unknown += record->kind >= PP_HAZARD_KINDS;
    if (record->kind >= PP_HAZARD_KINDS || record->epoch != reading->process->epoch ||
        !record->count)
        return true;
    if (!region)
        return false;
    uint64_t size = sizeof(struct hazard) + ITEM_OVERHEAD + record->name.count;
    const struct trail *trail =
        read_trail(reading, PP_ITEMS(record, frames), record->frames.count, &size);
    if (!reading_charge(reading, size))
        return true;
    struct hazard hazard = {record->kind,
                            INTERN_TEXT(record, name),
                            trail,
                            trail_frames(trail),
                            MIN(record->inner_frames, trail->count),
                            record->count,
                            record->iterations,
                            record->first_iteration};
    g_ptr_array_add(record->is_warmup ? region->warmup_hazards : region->hazards,
                    g_memdup2(&hazard, sizeof(hazard)));
    return true;
}

void fold_copied_hazards(struct reading *reading)
{
    FOR_EACH (struct region, region, reading->capture->regions) {
        uint64_t counted = 0;
        uint64_t warmup = 0;
        FOR_EACH (const struct thread, thread, region->threads) {
            counted += thread->summary.metrics[0].figures.count;
            warmup += thread->summary.warmup.count;
        }
        hazards_fold(region->hazards, MAX(counted, 1));
        hazards_fold(region->warmup_hazards, MAX(warmup, 1));
    }
}
