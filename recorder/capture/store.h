/* SPDX-License-Identifier: MIT */
/* The memory that the capture lives in: a shared mapping of the live file where there is one.
 * Callers hold the host's lock unless it says otherwise. */
#ifndef PP_STORE_H
#define PP_STORE_H

#include "storage/packer.h"

/* Creates a live file in `folder` and returns its path; NULL, after a warning, on failure. */
const char *pp_store_create_live_file(const char *folder, const char *prefix);
/* From now on, `owner` tells readers how much of the live file is in use. */
void pp_store_tell_size(struct pp_owner_record *owner);
/* Maps the live file's start once more, without its lock, and gives the place of `section` there.
 */
void *pp_store_share_with_forks(const void *section);
/* Removes the live file; the capture goes on in memory. */
void pp_store_remove_live_file(void);

/* In the child of a fork: lets go of the parent's capture. */
void pp_store_forget(void);

/* A zeroed section with its pages touched, or NULL. Readers skip it until it is published. */
void *pp_store_add(size_t fixed_size, size_t size);
/* The same for a record that starts as a copy of `fixed`, whose arrays were laid out in `size`. */
void *pp_store_add_copy(const void *fixed, size_t fixed_size, size_t size);
#define PP_STORE_ADD(record, size) pp_store_add_copy(&(record), sizeof(record), size)

PP_INLINE void pp_store_publish(struct pp_section *section, enum pp_section_type type)
{
    PP_PUBLISH(section->type, (uint16_t)type);
}

void pp_store_visit(void (*visit)(struct pp_section *section));
/* Needs no lock. */
void pp_store_pack(struct pp_packer *packer);

#endif
