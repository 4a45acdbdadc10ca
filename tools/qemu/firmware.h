/* SPDX-License-Identifier: MIT */
/* A bare-metal ELF file: its functions, its vector table and the memory that it needs. */
#ifndef PP_QEMU_FIRMWARE_H
#define PP_QEMU_FIRMWARE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The names by which peakprof.h's part for firmware is known. */
#define MARKER_PREFIX "peakprof_"
#define MARKER_WIRE "peakprof_wire_"

enum { VECTOR_STACK, VECTOR_RESET, VECTOR_NMI, VECTOR_HARD_FAULT, VECTOR_USAGE_FAULT = 6 };

struct firmware_symbol {
    uint32_t start; /* with no Thumb bit */
    uint32_t size;
    const char *name;
};

struct address_range {
    uint64_t start;
    uint64_t end;
};

struct firmware {
    GArray *functions;    /* struct firmware_symbol, by start */
    GArray *wires;        /* uint32_t: the address of each copy of MARKER_WIRE */
    GArray *vectors;      /* uint32_t; a handler has no Thumb bit, and is 0 if absent */
    GArray *memory;       /* struct address_range */
    GHashTable *pointers; /* for firmware_points_to() */
    uint32_t vectors_at;
    const uint8_t *build_id;
    uint32_t build_id_size;
};

/* Returns NULL, or what is wrong with the file and the way out. It stays mapped until exit. */
const char *firmware_read(const char *path, struct firmware *firmware);

/* Whether its code or data, outside the vector table, seem to hold that function's address. */
bool firmware_points_to(const struct firmware *firmware, uint32_t start);

static inline uint32_t firmware_vector(const struct firmware *firmware, unsigned number)
{
    return number < firmware->vectors->len ? g_array_index(firmware->vectors, uint32_t, number) : 0;
}

#endif
