/* SPDX-License-Identifier: MIT */
#include "modules.h"

#include <linux/elf.h>

#include "base/files.h"
#include "base/memory.h"
#include "incidents.h"
#include "session.h"
#include "store.h"

enum { FIRST_PAGE = 4096, NOTE_BUILD_ID = 3, SEGMENT_UNWIND_TABLE = 0x6474e550 };

#if UINTPTR_MAX > UINT32_MAX
typedef Elf64_Ehdr elf_header;
typedef Elf64_Phdr elf_segment;
#else
typedef Elf32_Ehdr elf_header;
typedef Elf32_Phdr elf_segment;
#endif

/* Outlives a fork, after which it is recorded again. */
struct module {
    struct module *next;
    size_t size;
    struct pp_module_record record;
};

static struct module *modules;

static void find_build_id(const uint8_t *page, const elf_segment *notes, struct pp_image *image)
{
    if (notes->p_offset > FIRST_PAGE || notes->p_offset % 4)
        return;
    uint64_t end = PP_MIN((uint64_t)notes->p_offset + notes->p_filesz, (uint64_t)FIRST_PAGE);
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
        header->e_phoff > FIRST_PAGE ||
        header->e_phoff + header->e_phnum * sizeof(elf_segment) > FIRST_PAGE)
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
        }
    }
    if (image->unwind_table)
        image->unwind_table += image->bias;
    return image->end != 0;
}

static void record_module(const struct module *module)
{
    struct pp_section *section = pp_store_add(sizeof(module->record), module->size);
    if (section) {
        __builtin_memcpy(section + 1, &module->record.section + 1, module->size - sizeof(*section));
        pp_store_publish(section, PP_SECTION_MODULE);
    }
}

static bool holds(const struct pp_module_record *record, const struct pp_array *array,
                  const void *bytes, size_t size)
{
    return array->count == size && pp_same_bytes((const char *)record + array->offset, bytes, size);
}

uint32_t pp_module_index(const char *path, const struct pp_image *image)
{
    struct pp_span name = pp_span_of(path);
    struct pp_file_info file = {0};
    int fd = image->build_id ? -1 : pp_file_open(path, PP_OPEN_READ);
    if (fd >= 0) {
        pp_file_inspect(fd, NULL, &file);
        pp_file_close(fd);
    }
    for (const struct module *module = modules; module; module = module->next) {
        const struct pp_module_record *known = &module->record;
        if (holds(known, &known->path, path, name.length) && known->modified == file.modified &&
            holds(known, &known->build_id, image->build_id, image->build_id_size))
            return known->index;
    }
    struct pp_module_record layout = {.file_size = file.size,
                                      .modified = file.modified,
                                      .index = modules ? modules->record.index + 1 : 1};
    size_t size = sizeof(layout);
    layout.build_id = pp_array_append(&size, 1, image->build_id_size);
    layout.path = pp_array_append(&size, 1, name.length);
    struct module *module = layout.index < PP_MODULE_SYMBOL
                                ? pp_allocate(offsetof(struct module, record) + size)
                                : NULL;
    if (!module) {
        pp_incident(PP_NO_MEMORY, NULL);
        return PP_MODULE_NONE;
    }
    *module = (struct module){modules, size, layout};
    if (image->build_id)
        __builtin_memcpy(PP_ITEMS(&module->record, build_id), image->build_id,
                         image->build_id_size);
    __builtin_memcpy(PP_ITEMS(&module->record, path), path, name.length);
    modules = module;
    if (pp_session.process)
        record_module(module);
    return layout.index;
}

void pp_modules_record(void)
{
    for (const struct module *module = modules; module; module = module->next)
        record_module(module);
}
