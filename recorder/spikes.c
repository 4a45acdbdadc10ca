/* SPDX-License-Identifier: MIT */
#include "spikes.h"

#include "base/host.h"
#include "base/memory.h"
#include "recorder/capture/incidents.h"

static bool holds(const struct pp_ranked *list, uint64_t signature)
{
    return list->count && list->slots[0]->signature == signature;
}

/* The list of that kind, or else the cheapest; NULL if there is room for another. */
static struct pp_ranked *find(const struct pp_spikes *spikes, uint64_t signature)
{
    struct pp_ranked *cheapest = NULL;
    for (uint32_t i = 0; i < spikes->count; i++) {
        struct pp_ranked *list = &spikes->kinds[i];
        if (holds(list, signature))
            return list;
        if (!cheapest || list->threshold < cheapest->threshold)
            cheapest = list;
    }
    return spikes->count == PP_MAX_SPIKES || (cheapest && !cheapest->count) ? cheapest : NULL;
}

static struct pp_ranked *find_or_add(struct pp_spikes *spikes, uint64_t signature)
{
    struct pp_ranked *list = find(spikes, signature);
    if (list)
        return list;
    pp_host_lock();
    if (!spikes->kinds)
        spikes->kinds = pp_allocate(PP_MAX_SPIKES * sizeof(*spikes->kinds));
    if (spikes->kinds && pp_ranked_create(&spikes->kinds[spikes->count], PP_PEAK_SPIKE, 1))
        list = &spikes->kinds[spikes->count++];
    pp_host_unlock();
    return list;
}

static uint64_t occurrences(const struct pp_ranked *list, uint64_t signature)
{
    return holds(list, signature) ? list->slots[0]->occurrences : 0;
}

bool pp_spikes_count(struct pp_spikes *spikes, const struct pp_detail *detail)
{
    struct pp_ranked *list = find(spikes, detail->signature);
    if (!list || detail->values[0] >= list->threshold)
        return true;
    if (holds(list, detail->signature))
        PP_ADD(list->slots[0]->occurrences, 1);
    return false;
}

void pp_spikes_store(struct pp_spikes *spikes, struct pp_peak_record **spare,
                     const struct pp_detail *detail)
{
    struct pp_ranked *list = find_or_add(spikes, detail->signature);
    if (!list) {
        pp_incident(PP_NO_MEMORY, detail->region);
        return;
    }
    uint64_t earlier = occurrences(list, detail->signature);
    pp_ranked_add(list, spare, detail->values[0], detail);
    PP_STORE(list->slots[0]->occurrences, earlier + 1);
    pp_slot_empty(*spare);
}

void pp_spikes_clear(struct pp_spikes *spikes)
{
    for (uint32_t i = 0; i < spikes->count; i++)
        pp_ranked_clear(&spikes->kinds[i]);
}

void pp_spikes_fold(struct pp_spikes *into, uint32_t row, struct pp_spikes *from)
{
    for (struct pp_ranked *kind = from->kinds; kind && kind < from->kinds + from->count; kind++) {
        uint64_t signature = kind->slots[0]->signature;
        struct pp_ranked *list = kind->count ? find_or_add(into, signature) : NULL;
        if (!list)
            continue;
        uint64_t sum = occurrences(list, signature) + occurrences(kind, signature);
        pp_ranked_fold(list, row, kind);
        if (holds(list, signature))
            PP_STORE(list->slots[0]->occurrences, sum);
    }
}
