/* SPDX-License-Identifier: MIT */
/* Adding captures up. */
#ifndef REPORT_MERGE_H
#define REPORT_MERGE_H

#include "model.h"

/* Leaves `from` fit only to be freed; capture_finish() follows the last one. */
bool capture_merge(struct capture *into, struct capture *from, GError **error);
/* The same for one of its regions. */
void region_merge(struct capture *capture, struct region *into, struct region *from);
/* Whether costs of the two mean the same. */
bool captures_are_comparable(const struct capture *a, const struct capture *b, GError **error);

#endif
