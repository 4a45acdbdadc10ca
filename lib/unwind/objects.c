/* SPDX-License-Identifier: MIT */
#include "objects.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "base/host.h"
#include "base/text.h"
#include "config.h"
#include "memory_probe.h"

/* Headers are no objects that a sanitizer knows of. */
__attribute__((no_sanitize("address"))) const ElfW(Phdr) *
    pp_object_segment(const struct pp_object *object, uint32_t type, uintptr_t address)
{
    const ElfW(Ehdr) *header = (const void *)object->header;
    if (!pp_same_bytes(header, ELFMAG, SELFMAG) ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > PP_SMALLEST_PAGE)
        return NULL;
    const ElfW(Phdr) *segment = (const void *)(object->header + header->e_phoff);
    for (unsigned left = header->e_phnum; left; left--, segment++)
        if (segment->p_type == type &&
            (!address || address - object->bias - segment->p_vaddr < segment->p_memsz))
            return segment;
    return NULL;
}

static struct pp_object program(void)
{
    struct pp_object object = {getauxval(AT_PHDR) & ~(uintptr_t)(PP_SMALLEST_PAGE - 1), 0, ""};
    const ElfW(Phdr) *first = pp_object_segment(&object, PT_LOAD, 0);
    if (first)
        object.bias = object.header - (first->p_vaddr - first->p_offset);
    return object;
}

#if PP_HAVE_FIND_OBJECT

bool pp_object_at(uintptr_t address, struct pp_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    /* For a program with gaps between its segments, the loader gives the segment's start. */
    *object = map->l_name[0]
                  ? (struct pp_object){(uintptr_t)found.dlfo_map_start, map->l_addr, map->l_name}
                  : program();
    return true;
}

#else

/* The debugger's list may change under us, so nothing in it is trusted to be there. */
static bool find_library(uintptr_t address, struct pp_object *object)
{
    enum { MAX_LIBRARIES = 16384 };
    struct pp_probe probe = {0};
    struct link_map map = {.l_next = _r_debug.r_map};
    *object = (struct pp_object){0};
    for (int i = 0;
         i < MAX_LIBRARIES && pp_probe_read(&probe, (uintptr_t)map.l_next, &map, sizeof(map)); i++)
        if (map.l_addr <= address && map.l_addr > object->header)
            *object = (struct pp_object){map.l_addr, map.l_addr, map.l_name};
    char byte;
    return pp_probe_read(&probe, object->header, &byte, 1) &&
           pp_object_segment(object, PT_LOAD, address) &&
           pp_probe_read(&probe, (uintptr_t)object->name, &byte, 1);
}

bool pp_object_at(uintptr_t address, struct pp_object *object)
{
    *object = program();
    return address &&
           (pp_object_segment(object, PT_LOAD, address) || find_library(address, object));
}

#endif
