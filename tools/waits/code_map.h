/* SPDX-License-Identifier: MIT */
/* Another process's memory, and which code lies where in it. */
#ifndef WAITS_CODE_MAP_H
#define WAITS_CODE_MAP_H

#include <sys/types.h>

#include "code_file.h"
#include "format/format.h"

/* The program numbers its own modules from 1, and a reader takes both. */
enum { FIRST_WATCHED_MODULE = 0x8000 };

struct code_range {
    uint64_t start;
    uint64_t end;
    uint64_t header; /* where its file starts; 0 for generated code */
    char *path;
    bool is_deleted;
    bool stays;             /* it is never unloaded */
    uint64_t checked_in;    /* the last walk in which it was seen to be there still */
    struct code_file *file; /* NULL for generated code, and where the file cannot be read */
    uint64_t bias;
    uint32_t module;
};

struct code_map {
    pid_t pid;
    int memory; /* it stays with the image that it was opened for, and so fails after an exec */
    uint64_t walk;
    uint64_t read_in; /* a walk */
    GArray *ranges;
    GPtrArray *modules; /* struct code_file, from FIRST_WATCHED_MODULE on */
};

/* False, with `errno`, if the memory may not be read; the map is then still to be cleared. */
bool code_map_open(struct code_map *map, pid_t pid);
void code_map_clear(struct code_map *map);
/* Returns how many bytes it got. */
size_t code_map_read(const struct code_map *map, uint64_t address, void *into, size_t size);
/* NULL if there is no code. It lasts until the next call. */
const struct code_range *code_map_find(struct code_map *map, uint64_t address);

#endif
