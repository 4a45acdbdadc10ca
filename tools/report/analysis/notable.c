/* SPDX-License-Identifier: MIT */
#include "notable.h"

#include "tools/report/model/order.h"

enum { NOTICEABLE_NS = 1000000 };

const struct peak *notable_late_start(const struct region *region)
{
    /* Jobs mostly begin as requests come, and a lull is no late start. */
    uint64_t typical = region->jobs ? 0 : region->typical_interval;
    FOR_EACH (const struct peak, interval, region->intervals) {
        uint64_t late = less(interval->values[0], typical);
        if (!typical || late < MAX(typical / 2, NOTICEABLE_NS) ||
            (!interval->has_evidence && !interval->waits))
            return NULL;
        bool follows_peak = false;
        g_autoptr(GPtrArray) peaks = thread_all_peaks(interval->thread);
        FOR_EACH (const struct peak, peak, peaks)
            follows_peak |= peak->iteration + 1 == interval->iteration &&
                            peak->origin.pid == interval->origin.pid &&
                            less(peak->ended, peak->began) > late / 2 &&
                            peak->ended < interval->ended;
        if (!follows_peak)
            return interval;
    }
    return NULL;
}

const struct peak *notable_busiest(const struct region *region, const struct peak *shown)
{
    const struct peak *busiest = region->busiest->len ? region->busiest->pdata[0] : NULL;
    if (!busiest || !shown ||
        (shown->cause != CAUSE_BLOCKED && shown->cause != CAUSE_PREEMPTED &&
         shown->cause != CAUSE_SUSPENDED) ||
        order_peaks(&busiest, &shown) == 0)
        return NULL;
    const struct summary *summary = &region->summary;
    uint64_t usual =
        less(summary->metrics[0].figures.sum, summary->off_cpu_ns + summary->suspended_ns) /
        MAX(summary->metrics[0].figures.count, 1);
    return peak_time_on_cpu(busiest) > 3 * usual ? busiest : NULL;
}
