/* SPDX-License-Identifier: MIT */
#include "base/message.h"
#include "lib/counters/backend.h"

const struct pp_backend *pp_papi_backend(bool insist, char reason[PP_REASON_SIZE])
{
    (void)insist;
    pp_format(reason, PP_REASON_SIZE, "this peakprof was built without PAPI");
    return NULL;
}
