/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The needs of the recorder and the engine, met from Valgrind's core. */
#include "base/host.h"

#include "core.h"

void *pp_host_map(int fd, uint64_t offset, size_t size)
{
    SysRes mapped = fd < 0 ? VG_(am_mmap_anon_float_valgrind)(VG_PGROUNDUP(size))
                           : VG_(am_shared_mmap_file_float_valgrind)(
                                 size, VKI_PROT_READ | VKI_PROT_WRITE, fd, (Off64T)offset);
    return sr_isError(mapped) ? NULL : (void *)sr_Res(mapped);
}

void pp_host_unmap(void *memory, size_t size)
{
    VG_(am_munmap_valgrind)((Addr)memory, VG_PGROUNDUP(size));
}

/* Valgrind ends the run when it is out of memory. */
void *pp_driver_allocate(size_t count, size_t size)
{
    return VG_(calloc)("peakprof", count, size);
}

void *pp_driver_resize(void *memory, size_t size)
{
    return VG_(realloc)("peakprof", memory, size);
}

void pp_driver_free(void *memory)
{
    VG_(free)(memory);
}

const char *pp_host_getenv(const char *name)
{
    return VG_(getenv)(name);
}

void pp_host_format(char *buffer, size_t size, const char *format, va_list arguments)
{
    VG_(vsnprintf)(buffer, (Int)size, format, arguments);
}

const char *pp_host_error_text(int error)
{
    return VG_(strerror)((UWord)-error);
}

void pp_host_print(const char *line)
{
    VG_(printf)("%s", line);
}

/* Valgrind runs one thread at a time. */
void pp_host_lock(void)
{
}

void pp_host_unlock(void)
{
}

/* The linker sends the core's DWARF reader here. Lines are resolved by the report, so reading them
 * only slows start-up, and Valgrind 3.19 dies on the DWARF 5 that clang writes. */
PP_WRAP(void, read_line_tables, "vgModuleLocal_read_debuginfo_dwarf3", (void))
{
}
