/* SPDX-License-Identifier: MIT */
/* The rules at call sites that earlier walks passed, as working them out is most of a walk. */
#ifndef PP_KNOWN_RULES_H
#define PP_KNOWN_RULES_H

#include "frame_rules.h"

struct pp_call_site {
    uintptr_t place;
    uint64_t digest; /* of its table entry, since another file may come to lie at that place */
    struct pp_frame_entry entry;
    struct pp_frame_rules rules;
};

/* All zeros is an empty one. */
struct pp_known_rules {
    struct pp_call_site sites[128];
};

/* NULL unless it was added, and `object` still has the same entry for it. */
const struct pp_call_site *pp_known_rules_find(const struct pp_known_rules *known,
                                               const struct pp_object *object, uintptr_t place);
void pp_known_rules_add(struct pp_known_rules *known, const struct pp_object *object,
                        uintptr_t place, const struct pp_frame_entry *entry,
                        const struct pp_frame_rules *rules);

#endif
