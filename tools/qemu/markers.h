/* SPDX-License-Identifier: MIT */
/* The requests of peakprof.h's part for firmware. A plug-in can read no memory, but it sees where
 * a load goes: so they arrive as loads from a small array, the wire, four bits at a time. */
#ifndef PP_QEMU_MARKERS_H
#define PP_QEMU_MARKERS_H

#include "firmware.h"

void markers_start(const struct firmware *firmware);
/* For each load in one of the header's functions. */
void markers_note_load(uint32_t address);

#endif
