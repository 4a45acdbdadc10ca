/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The core's way in to the instrumenter. */
#ifndef PP_INSTRUMENT_H
#define PP_INSTRUMENT_H

#include "vgtool/core/core.h"

IRSB *pp_instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                    const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                    IRType host_word);

#endif
