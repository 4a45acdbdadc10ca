/* SPDX-License-Identifier: MIT */
/* What a view should show of a region besides its worst iteration. */
#ifndef REPORT_NOTABLE_H
#define REPORT_NOTABLE_H

#include "tools/report/model/model.h"

/* The region's longest interval, if it stands out and not just for the iteration before; or NULL.
 */
const struct peak *notable_late_start(const struct region *region);
/* The iteration with the most work, if it stands out and `shown` is only a nap; or NULL. */
const struct peak *notable_busiest(const struct region *region, const struct peak *shown);

#endif
