/* SPDX-License-Identifier: MIT */
/* A file that a plan is made for: its functions and their code. */
#ifndef PLAN_SUBJECT_H
#define PLAN_SUBJECT_H

#include <gelf.h>

#include "tools/report/symbols/binary.h"
#include "tools/waits/code_file.h"

struct entry {
    uint64_t address;
    uint64_t size;      /* 0 if unknown */
    GPtrArray *symbols; /* without versions; empty if only the unwind table knows it */
    bool is_chooser;
};

struct subject {
    char *name; /* without its folder */
    struct binary *binary;
    struct code_file *code;
    GArray *entries; /* by address */
    bool is_arm64;
    bool is_libc;
    bool is_loader;
    const char *obstacle; /* to hooking any of it, or NULL */
    /* Each of these is NULL until it is needed. */
    GHashTable *branch_targets;
    GHashTable *variables;
    GHashTable *structures;
};

/* Cached, and never freed. NULL unless it is an ELF file for x86-64 or arm64. */
struct subject *subject_open(const char *path);
/* The last one that starts at or before the address, or NULL. */
const struct entry *subject_entry(const struct subject *subject, uint64_t address);
/* The code from there to the end of its segment, or NULL. */
const uint8_t *subject_code(const struct subject *subject, uint64_t address, size_t *size);
/* The program that loads it, or NULL. */
const char *subject_loader(const struct subject *subject);
/* Whether it takes one of these from another file, or does not tell. The list ends in NULL. */
bool subject_imports(const struct subject *subject, const char *const *names);
/* Where the loader puts the address of the variable, which may be another file's copy; or 0. */
uint64_t subject_variable_slot(const struct subject *subject, uint64_t address);

#endif
