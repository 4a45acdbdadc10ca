/* SPDX-License-Identifier: MIT */
/* Writes sections that may be in use into a packed file, which is new and has a hidden name. */
#ifndef PP_PACKER_H
#define PP_PACKER_H

#include "base/files.h"
#include "format/format.h"

enum pp_copy_kind {
    PP_COPY_RUNNING,  /* readers go on to the live file */
    PP_COPY_OF_DEAD,  /* the last one, of a live file that its process has left */
    PP_COPY_AT_EXIT,  /* the last one, by the process itself, of all its memory */
    PP_COPY_AT_DEATH, /* the same, as a signal ends it */
    PP_COPY_DUMP,     /* of all its memory, for the program to keep */
};

struct pp_packer {
    enum pp_copy_kind kind;
    bool syncs; /* the caller may set it: the file is then on the disk once it is closed */
    int fd;
    int error;
    uint64_t written;
    size_t batched;
    size_t largest;
    char *scratch;
    char path[PP_PATH_SIZE];
};

/* The file is made in the folder of `beside`. */
void pp_packer_open(struct pp_packer *packer, enum pp_copy_kind kind, const char *beside);
/* Takes the chain of sections in `size` bytes, which need not be sound. */
void pp_packer_add(struct pp_packer *packer, const char *sections, size_t size);
/* 0, and the file is at `packer->path`; or a negative errno, and it is gone. */
int pp_packer_close(struct pp_packer *packer);

#endif
