/* SPDX-License-Identifier: MIT */
/* The bytes of DWARF's sections. */
#ifndef REPORT_DEBUG_SECTIONS_H
#define REPORT_DEBUG_SECTIONS_H

#include <elfutils/libdw.h>

/* .debug_NAME of a file that libdw has opened, and so unpacked; or NULL. */
const Elf_Data *debug_section(Elf *file, const char *name);
/* NULL unless the file has sections that zstd packed, which libdw reads only from 0.189 on, and
 * only if it was built to. Never closed. */
Dwarf *open_zstd_dwarf(const char *path);

#endif
