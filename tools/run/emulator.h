/* SPDX-License-Identifier: MIT */
/* Finding QEMU and our plug-in for it, and asking it about a board. Each exits on failure. */
#ifndef PP_EMULATOR_H
#define PP_EMULATOR_H

#include <glib.h>
#include <stdbool.h>

#define DEFAULT_BOARD "mps2-an386"

struct board {
    const char *name;
    GArray *memory; /* struct address_range: its RAM and flash, in order */
    bool has_network;
};

/* QEMU's command line for this board, with no display or monitor. */
GPtrArray *emulator_command(const char *board);
/* The value for -plugin, to which emulator_append() adds arguments. */
GString *emulator_plugin(void);
void emulator_append(GString *option, const char *key, const char *value);
/* Also tries the plug-in. */
struct board emulator_inspect(const char *name);

#endif
