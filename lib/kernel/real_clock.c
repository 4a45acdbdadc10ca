/* SPDX-License-Identifier: MIT */
#include "real_clock.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "base/host.h"
#include "lib/unwind/objects.h"

#ifdef SYS_clock_gettime64
#define SYSTEM_CALL SYS_clock_gettime64
#define NAME_ENDS "clock_gettime64"
#else
#define SYSTEM_CALL SYS_clock_gettime
#define NAME_ENDS "clock_gettime"
#endif

static int (*read_in_user_space)(clockid_t clock, int64_t time[2]);

static uintptr_t dynamic_entry(const struct pp_object *object, const ElfW(Phdr) * segment, int tag)
{
    const ElfW(Dyn) *entry = (const void *)(object->bias + segment->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? object->bias + entry->d_un.d_ptr : 0;
}

/* dlsym() allocates, and a static program has none. */
void pp_real_clock_start(void)
{
    struct pp_object vdso = {.header = getauxval(AT_SYSINFO_EHDR)};
    const ElfW(Phdr) *code = vdso.header ? pp_object_segment(&vdso, PT_LOAD, 0) : NULL;
    const ElfW(Phdr) *dynamic = code ? pp_object_segment(&vdso, PT_DYNAMIC, 0) : NULL;
    if (!dynamic)
        return;
    vdso.bias = vdso.header + code->p_offset - code->p_vaddr;
    const ElfW(Sym) *symbol = (const void *)dynamic_entry(&vdso, dynamic, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(&vdso, dynamic, DT_STRTAB);
    /* The names follow the symbols. */
    for (; symbol && (const char *)(symbol + 1) <= names; symbol++)
        if (strcmp(names + symbol->st_name, "__vdso_" NAME_ENDS) == 0 ||
            strcmp(names + symbol->st_name, "__kernel_" NAME_ENDS) == 0)
            read_in_user_space = (int (*)(clockid_t, int64_t *))(vdso.bias + symbol->st_value);
}

uint64_t pp_real_clock_ns(clockid_t clock)
{
    int64_t time[2] = {0, 0};
    if (PP_UNLIKELY(!read_in_user_space || read_in_user_space(clock, time) != 0))
        pp_host_syscall(SYSTEM_CALL, clock, (long)time, 0, 0, 0);
    return (uint64_t)time[0] * 1000000000 + (uint64_t)time[1];
}
