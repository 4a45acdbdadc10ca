/* SPDX-License-Identifier: MIT */
/* peakprof-run --target: running firmware under QEMU. */
#ifndef PP_FIRMWARE_RUN_H
#define PP_FIRMWARE_RUN_H

#include "run.h"

extern const GOptionEntry firmware_options[];

/* Once they are parsed. Exits at a wrong one, and after --dump-prices. */
void apply_firmware_options(void);
bool has_target(void);
/* Returns the wait status to exit with. */
int run_firmware(const struct request *request, char *path, bool has_options_for_programs);

#endif
