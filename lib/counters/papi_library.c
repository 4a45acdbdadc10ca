/* SPDX-License-Identifier: MIT */
/* PAPI runs one event set for each thread and component, and PAPI_shutdown frees everybody's. So
 * we load a copy of our own, which neither the program nor a later plug-in can reach. */
#include "papi_library.h"

#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "config.h"
#include "lib/host/lock.h"
#include "lib/unwind/objects.h"

struct pp_papi pp_papi;

static __typeof__(uselocale) *private_uselocale;

static void *open_copy(const char *name, bool private_copy)
{
    return private_copy ? dlmopen(LM_ID_NEWLM, name, RTLD_NOW)
                        : dlopen(name, RTLD_NOW | RTLD_GLOBAL);
}

static bool resolve(void *handle, const char *name, void *function)
{
    void *address = dlsym(handle, name);
    memcpy(function, &address, sizeof(address));
    return address != NULL;
}

/* A preloaded library that wraps PAPI, to trace or to test it, works only on the shared copy. */
static bool is_wrapped(void)
{
#define NAME_OF(name) "PAPI_" #name,
    static const char *const names[] = {PP_PAPI_FUNCTIONS(NAME_OF) "pfm_initialize",
                                        "pfm_get_pmu_info", "pfm_get_os_event_encoding"};
    for (size_t i = 0; i < PP_COUNT(names); i++) {
        struct pp_object object;
        if (pp_object_at((uintptr_t)dlsym(RTLD_DEFAULT, names[i]), &object) && object.name[0] &&
            !strstr(object.name, "/libpapi.so") && !strstr(object.name, "/libpfm.so"))
            return true;
    }
    return false;
}

/* PAPI calls read(), which would act on a pending cancellation. To turn that off around each read
 * takes eight atomic steps a pair, so our copy is bound to the C library's other read instead. */
static bool bind_to_uncancellable_read(void *handle)
{
    uintptr_t usual = (uintptr_t)dlsym(handle, "read");
    uintptr_t uncancellable = (uintptr_t)dlsym(handle, "__read_nocancel");
    struct pp_object papi;
    if (!usual || !uncancellable || !pp_object_at((uintptr_t)dlsym(handle, "PAPI_read"), &papi))
        return false;
    const ElfW(Phdr) *slots = pp_object_segment(&papi, PT_GNU_RELRO, 0);
    if (!slots)
        return false;
    uintptr_t page = getauxval(AT_PAGESZ);
    uintptr_t start = papi.bias + slots->p_vaddr;
    void *pages = (void *)(start & -page);
    size_t size = ((start + slots->p_memsz) & -page) - (uintptr_t)pages;
    if (mprotect(pages, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    const ElfW(Phdr) *data = pp_object_segment(&papi, PT_LOAD, start);
    uintptr_t end = data ? papi.bias + data->p_vaddr + data->p_filesz : start;
    bool bound = false;
    for (uintptr_t *slot = (uintptr_t *)start; (uintptr_t)(slot + 1) <= end; slot++) {
        if (*slot == usual) {
            *slot = uncancellable;
            bound = true;
        }
    }
    mprotect(pages, size, PROT_READ);
    return bound;
}

const char *pp_papi_load(void)
{
    if (!getauxval(AT_BASE))
        return "a fully static program cannot load it";
    char path[sizeof(PP_PAPI_LIBDIR) + 32];
    snprintf(path, sizeof(path), PP_PAPI_LIBDIR "/libpapi.so.%d.%d",
             PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
    const char *soname = strrchr(path, '/') + 1;
    bool private_copy = !is_wrapped();
    void *handle = open_copy(soname, private_copy);
    if (!handle)
        handle = open_copy(path, private_copy);
    /* Before 6.0 its soname has no minor version. */
    if (!handle && PAPI_VERSION_MAJOR(PAPI_VERSION) < 6)
        handle = open_copy(PP_PAPI_LIBDIR "/libpapi.so.5", private_copy);
    if (!handle)
        return dlerror();
    if (private_copy)
        resolve(handle, "uselocale", &private_uselocale);
    pp_papi.read_is_uncancellable = private_copy && bind_to_uncancellable_read(handle);
    bool complete = true;
#define RESOLVE(name)                                                                              \
    complete &= resolve(private_copy ? handle : RTLD_DEFAULT, "PAPI_" #name, &pp_papi.name);
    PP_PAPI_FUNCTIONS(RESOLVE)
    return complete ? NULL : "it lacks a function";
}

static unsigned long thread_id(void)
{
    return (unsigned long)pthread_self();
}

int pp_papi_enter_thread(void)
{
    static pid_t initialised_in;
    static PP_THREAD_LOCAL pid_t entered_in;
    /* The private copy's libc did not start this thread, so its ctype tables are unset. */
    if (private_uselocale)
        private_uselocale(LC_GLOBAL_LOCALE);
    /* The thread that forked still points to the parent's state, which only a start on that very
     * thread clears. */
    if (entered_in && entered_in != getpid() && initialised_in == getpid())
        return PP_PAPI_STALE_THREAD;
    entered_in = getpid();
    if (initialised_in != getpid()) {
        int status = pp_papi.library_init(PAPI_VER_CURRENT);
        if (status != PAPI_VER_CURRENT)
            return status < 0 ? status : PAPI_EINVAL;
        status = pp_papi.thread_init(thread_id);
        if (status != PAPI_OK)
            return status;
        initialised_in = getpid();
    }
    return pp_papi.register_thread();
}
