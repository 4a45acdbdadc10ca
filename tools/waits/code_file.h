/* SPDX-License-Identifier: MIT */
/* A file of code, and its rules for getting from a frame to its caller's. */
#ifndef WAITS_CODE_FILE_H
#define WAITS_CODE_FILE_H

#include <elfutils/libdw.h>

#include "tools/report/util/basics.h"

/* By their DWARF numbers: the only ones that the address of a frame is counted from. */
#if defined(__x86_64__)
enum { FRAME_POINTER = 6, STACK_POINTER = 7, RETURN_ADDRESS = 16, BASE_POINTER = 3 };
#elif defined(__aarch64__)
enum { FRAME_POINTER = 29, STACK_POINTER = 31, RETURN_ADDRESS = 30, BASE_POINTER = 19 };
#else
enum { FRAME_POINTER = 11, STACK_POINTER = 13, RETURN_ADDRESS = 14, BASE_POINTER = 7 };
#endif

enum { SAVED_RETURN_ADDRESS, SAVED_FRAME_POINTER, SAVED_BASE_POINTER, SAVED_REGISTERS };
extern const int saved_registers[SAVED_REGISTERS];

struct expression {
    Dwarf_Op *ops;
    size_t count;
    Dwarf_Op room[3];
};

struct rule {
    uint64_t address;
    Dwarf_Frame *frame; /* NULL if there is no rule for the address */
    bool is_signal;
    struct expression frame_address;
    struct expression saved[SAVED_REGISTERS];
    /* What a walk has found out about the code here; each is 0 until one has asked. */
    int ends_call;
    int64_t frame_size;
    uint64_t function;
};

struct code_extent {
    uint64_t start;
    uint64_t end;
};

/* The headers and the build-id, which tell a file from the next at the same address. */
enum { CODE_HEAD_BYTES = 1024 };

struct code_file {
    char *path;
    uint8_t head[CODE_HEAD_BYTES];
    uint64_t size;
    uint64_t modified;
    uint64_t first_address; /* in the file's own terms, of its first byte */
    const void *build_id;
    size_t build_id_size;
    /* Private: */
    int fd;
    char *image;
    Elf *elf;
    Dwarf_CFI *tables;
    GHashTable *rules;
    GArray *functions;
};

/* Shared by all processes, until code_files_forget(). NULL unless `readable` starts with `head`. */
struct code_file *code_file_open(const char *path, const char *readable, const uint8_t *head);
/* The same for one that is only in memory; takes `image`. */
struct code_file *code_file_of_image(const char *name, char *image, size_t size);
void code_files_forget(void);

/* Addresses are the file's own. */
struct rule *code_file_rule(struct code_file *file, uint64_t address);
/* The struct code_extent of each that has rules. */
const GArray *code_file_functions(struct code_file *file);
bool code_file_function(struct code_file *file, uint64_t address, uint64_t *start, uint64_t *end);

/* Also reads its `header`. Empty if it has none. */
const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header);

#endif
