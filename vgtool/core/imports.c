/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "imports.h"

#include <linux/elf.h>

#include "images.h"

/* 0 if the dynamic section has no such entry. */
static Addr dynamic_value(const struct pp_image_place *image, int64_t tag)
{
    const Elf64_Ehdr *header = (const void *)image->start;
    const Elf64_Phdr *segments = (const void *)(image->start + header->e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
        const Elf64_Dyn *entries = (const void *)(image->bias + segment->p_vaddr);
        if (segment->p_type != PT_DYNAMIC || !pp_is_readable((Addr)entries, segment->p_memsz))
            continue;
        for (size_t i = 0; i < segment->p_memsz / sizeof(*entries); i++)
            if (entries[i].d_tag == tag)
                return entries[i].d_un.d_val;
    }
    return 0;
}

/* Some loaders add the bias in place. */
static Addr dynamic_address(const struct pp_image_place *image, int64_t tag)
{
    Addr address = dynamic_value(image, tag);
    return address < image->start ? address + image->bias : address;
}

static const char *name_in_table(const struct pp_image_place *image, Addr slot, int64_t table,
                                 int64_t size)
{
    const Elf64_Rela *entries = (const void *)dynamic_address(image, table);
    size_t bytes = dynamic_value(image, size);
    if (!pp_is_readable((Addr)entries, bytes))
        return NULL;
    for (size_t i = 0; i < bytes / sizeof(*entries); i++) {
        if (entries[i].r_offset + image->bias != slot)
            continue;
        const Elf64_Sym *symbol =
            (const Elf64_Sym *)dynamic_address(image, DT_SYMTAB) + ELF64_R_SYM(entries[i].r_info);
        Addr names = dynamic_address(image, DT_STRTAB);
        size_t names_size = dynamic_value(image, DT_STRSZ);
        return pp_is_readable((Addr)symbol, sizeof(*symbol)) && pp_is_readable(names, names_size) &&
                       symbol->st_name < names_size
                   ? (const char *)names + symbol->st_name
                   : NULL;
    }
    return NULL;
}

const char *pp_import_name(Addr slot)
{
    struct pp_image_place image = pp_image_place_at(slot);
    if (!image.start || !pp_is_readable(image.start, VKI_PAGE_SIZE))
        return NULL;
    const char *name = name_in_table(&image, slot, DT_JMPREL, DT_PLTRELSZ);
    return name ? name : name_in_table(&image, slot, DT_RELA, DT_RELASZ);
}

bool pp_import_yields(const char *name)
{
    return VG_(strcmp)(name, "sched_yield") == 0 || VG_(strcmp)(name, "pthread_yield") == 0 ||
           VG_(strcmp)(name, "thrd_yield") == 0;
}
