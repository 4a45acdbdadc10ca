/* SPDX-License-Identifier: MIT */
/* In place of relocate.c, in a build with no hooks. */
#include "relocate.h"

static const char absent[] = "this peakprof was built without Zydis";

bool is_called(struct subject *subject, const struct entry *entry)
{
    (void)subject, (void)entry;
    return true;
}

const char *move_start(struct subject *subject, const struct entry *entry,
                       struct pp_moved_code *moved)
{
    (void)subject, (void)entry, (void)moved;
    return absent;
}

const char *check_return(struct subject *subject, const struct entry *entry)
{
    (void)subject, (void)entry;
    return absent;
}
