/* SPDX-License-Identifier: MIT */
#include "known_rules.h"

static size_t index_of(const struct pp_known_rules *known, uintptr_t place)
{
    return (size_t)(pp_hash_step(0, place) % PP_COUNT(known->sites));
}

const struct pp_call_site *pp_known_rules_find(const struct pp_known_rules *known,
                                               const struct pp_object *object, uintptr_t place)
{
    const struct pp_call_site *site = &known->sites[index_of(known, place)];
    return site->place == place && site->digest &&
                   site->digest == pp_eh_frame_digest(object, &site->entry)
               ? site
               : NULL;
}

void pp_known_rules_add(struct pp_known_rules *known, const struct pp_object *object,
                        uintptr_t place, const struct pp_frame_entry *entry,
                        const struct pp_frame_rules *rules)
{
    known->sites[index_of(known, place)] =
        (struct pp_call_site){place, pp_eh_frame_digest(object, entry), *entry, *rules};
}
