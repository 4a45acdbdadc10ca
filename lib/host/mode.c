/* SPDX-License-Identifier: MIT */
#include "mode.h"

#include <unistd.h>

#include "base/message.h"
#include "settings/settings.h"

enum { EXIT_STRICT = 2 };

int pp_mode = PP_MODE_UNDECIDED;

void pp_fall_back(void)
{
    if (!pp_setting_flag(PP_SETTING_STRICT))
        return;
    pp_print("PEAKPROF_STRICT=1: refusing to fall back; exiting.");
    _exit(EXIT_STRICT);
}
