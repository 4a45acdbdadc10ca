/* SPDX-License-Identifier: MIT */
/* Names and lines from an ELF file and its debug information. */
#ifndef REPORT_BINARY_H
#define REPORT_BINARY_H

#include <elfutils/libdwfl.h>

#include "tools/report/model/model.h"

struct binary;

struct function_name {
    const char *name; /* demangled, without a compiler's suffixes; NULL if unknown */
    bool cold;        /* a part that the compiler moved out of that function */
    uint64_t start;
    const char
        *shared_by; /* "a or b" if functions with equal code were folded into it; else NULL */
};

/* Cached, and never freed. NULL, with a `problem`, unless the file is the one that ran. */
struct binary *binary_open(const struct module *module, const char *sysroot, const char **problem);
/* A file with its build-id, under any name, in `sysroot` or the current folder; or NULL. */
struct binary *binary_find_copy(const struct module *module, const char *sysroot);
struct function_name binary_function(struct binary *binary, uint64_t address);
/* The frames at an address, inlined ones first. The last is named `outermost`. */
const struct stack *binary_frames(struct binary *binary, uint64_t address, const char *outermost);
/* The .dwo file that holds the address's inlined calls, if it cannot be read; else NULL. */
const char *binary_missing_part(struct binary *binary, uint64_t address);

/* `name` is `symbol` demangled. Neither has a version, or outlasts the call. */
typedef void function_visitor(const char *symbol, const char *name, void *context);
void binary_each_function(struct binary *binary, function_visitor *visit, void *context);
/* Whether it has no symbol table, not even in a separate debug file. */
bool binary_is_stripped(struct binary *binary);
/* Whether a function for whose name `wanted` holds was inlined into another. */
bool binary_inlines(struct binary *binary, bool (*wanted)(const char *name, const void *context),
                    const void *context);

Dwfl_Module *binary_module(const struct binary *binary);
/* NULL if it has no debug information. */
Dwarf *binary_dwarf(struct binary *binary);
/* As lines_function(). */
bool binary_describe(struct binary *binary, uint64_t *address, Dwarf_Die *function);

const char *build_id_text(const uint8_t *bytes, size_t size);

#endif
