/* SPDX-License-Identifier: MIT */
#include "image.h"

#include <linux/elf.h>

#include "base/host.h"
#include "base/text.h"

enum { NOTE_BUILD_ID = 3, SEGMENT_UNWIND_TABLE = 0x6474e550 };

#if UINTPTR_MAX > UINT32_MAX
typedef Elf64_Ehdr elf_header;
typedef Elf64_Phdr elf_segment;
#else
typedef Elf32_Ehdr elf_header;
typedef Elf32_Phdr elf_segment;
#endif

static void find_build_id(const uint8_t *page, const elf_segment *notes, struct pp_image *image)
{
    if (notes->p_offset > PP_SMALLEST_PAGE || notes->p_offset % 4)
        return;
    uint64_t end = PP_MIN((uint64_t)notes->p_offset + notes->p_filesz, (uint64_t)PP_SMALLEST_PAGE);
    for (uint64_t at = notes->p_offset; at + sizeof(Elf32_Nhdr) <= end;) {
        const Elf32_Nhdr *note = (const void *)(page + at);
        uint64_t content = at + sizeof(*note) + PP_ROUND_UP((uint64_t)note->n_namesz, 4);
        at = content + PP_ROUND_UP((uint64_t)note->n_descsz, 4);
        if (at <= end && note->n_type == NOTE_BUILD_ID && note->n_namesz == 4 &&
            pp_same_bytes(note + 1, "GNU", 4) && note->n_descsz <= 64) {
            image->build_id = page + content;
            image->build_id_size = note->n_descsz;
        }
    }
}

/* The header is no object that a sanitizer knows of. */
__attribute__((no_sanitize("address"))) bool pp_image_read(uintptr_t start, struct pp_image *image)
{
    const uint8_t *page = (const uint8_t *)start;
    const elf_header *header = (const void *)page;
    *image = (struct pp_image){0};
    if (!pp_same_bytes(page, ELFMAG, SELFMAG) || header->e_phentsize != sizeof(elf_segment) ||
        header->e_phoff > PP_SMALLEST_PAGE ||
        header->e_phoff + header->e_phnum * sizeof(elf_segment) > PP_SMALLEST_PAGE)
        return false;
    const elf_segment *segments = (const void *)(page + header->e_phoff);
    for (const elf_segment *segment = segments; segment < segments + header->e_phnum; segment++) {
        if (segment->p_type == PT_LOAD) {
            if (!image->end)
                image->bias = start - (segment->p_vaddr - segment->p_offset);
            image->end = image->bias + segment->p_vaddr + segment->p_memsz;
        } else if (segment->p_type == PT_NOTE) {
            find_build_id(page, segment, image);
        } else if (segment->p_type == SEGMENT_UNWIND_TABLE) {
            image->unwind_table = segment->p_vaddr;
        } else if (segment->p_type == PT_DYNAMIC) {
            image->dynamic = segment->p_vaddr;
        }
    }
    if (image->unwind_table)
        image->unwind_table += image->bias;
    if (image->dynamic)
        image->dynamic += image->bias;
    return image->end != 0;
}
