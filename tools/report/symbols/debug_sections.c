/* SPDX-License-Identifier: MIT */
#include "debug_sections.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "tools/report/util/basics.h"

enum { COMPRESSED_BY_ZSTD = 2 };

const Elf_Data *debug_section(Elf *file, const char *name)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(file, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));) {
        const char *found = gelf_getshdr(section, &header) && !(header.sh_flags & SHF_COMPRESSED)
                                ? elf_strptr(file, names, header.sh_name)
                                : NULL;
        if (found && (g_str_has_prefix(found, ".debug_") || g_str_has_prefix(found, ".zdebug_")) &&
            strcmp(strchr(found, '_') + 1, name) == 0) {
            const Elf_Data *data = elf_getdata(section, NULL);
            return data && data->d_buf ? data : NULL;
        }
    }
    return NULL;
}

/* Only in our own view of the file. */
static bool unpack(Elf *file, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr packing;
    if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &packing) ||
        packing.ch_type != COMPRESSED_BY_ZSTD)
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(file, ELF_T_CHDR, 1, EV_CURRENT);
    size_t size = (size_t)packing.ch_size;
    g_autofree void *bytes = g_try_malloc(size);
    if (!bytes || ZSTD_decompress(bytes, size, (const char *)data->d_buf + skipped,
                                  data->d_size - skipped) != size)
        return false;
    data->d_buf = g_steal_pointer(&bytes);
    data->d_type = ELF_T_BYTE;
    header.sh_size = data->d_size = size;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    return gelf_update_shdr(section, &header);
}

Dwarf *open_zstd_dwarf(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    Elf *file = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    bool any = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));)
        any |= unpack(file, section);
    Dwarf *dwarf = any ? dwarf_begin_elf(file, DWARF_C_READ, NULL) : NULL;
    if (!dwarf) {
        elf_end(file);
        close(fd);
    }
    return dwarf;
}
