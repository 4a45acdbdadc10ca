/* SPDX-License-Identifier: MIT */
/* Moving a section between its live form and its packed one. */
#ifndef PP_PACK_H
#define PP_PACK_H

#include "format.h"

/* The most room that a section of `size` bytes takes when packed. */
#define PP_PACKED_BOUND(size) ((size) + (size) / 64 + 8)

/* Copies `size` bytes of a section that its owner may be rewriting. False if it never held still,
 * as when the owner died half-way. */
bool pp_section_snapshot(struct pp_section *copy, const struct pp_section *live, uint32_t size);

void pp_section_pack(struct pp_section *packed, const struct pp_section *section);
/* `packed` has its `packed_size` bytes and `section` has `size` zeros. False if it is damaged. */
bool pp_section_unpack(struct pp_section *section, const struct pp_section *packed);

/* The owner's side of a snapshot. */
PP_INLINE void pp_section_begin_rewrite(struct pp_section *section)
{
    PP_ADD(section->sequence, 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

PP_INLINE void pp_section_end_rewrite(struct pp_section *section)
{
    PP_PUBLISH(section->sequence, section->sequence + 1);
}

/* For an owner that was cut short; false if it was not rewriting. */
PP_INLINE bool pp_section_abandon_rewrite(struct pp_section *section)
{
    bool was_rewriting = section->sequence & 1;
    if (was_rewriting)
        pp_section_end_rewrite(section);
    return was_rewriting;
}

#endif
