/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls through the PLT and the GOT. */
#ifndef PP_STUBS_H
#define PP_STUBS_H

#include "core.h"

/* A PLT entry of the plain kind, which only jumps through `slot`. */
struct pp_stub {
    Addr slot; /* 0 for any other code */
    unsigned instructions;
};

struct pp_stub pp_stub_at(Addr address);
/* Of the call or jump that ends at `resume`; 0 if it has none. */
Addr pp_slot_called_before(Addr resume);

#endif
