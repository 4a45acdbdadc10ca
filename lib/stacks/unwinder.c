/* SPDX-License-Identifier: MIT */
/* libunwind walks our stacks: it checks memory before it reads, and gets through code that has no
 * unwind tables. But it takes the loader's lock, and keeps a pipe whose descriptors a daemon may
 * have reused. Where either could hurt the host, the compiler's own unwinder stands in. */
#include "unwinder.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

#include "config.h"
#include "lib/host/lock.h"
#include "lib/host/mode.h"

struct walk {
    struct pp_frame *frames;
    size_t count;
    size_t capacity;
};

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *argument)
{
    struct walk *walk = argument;
    uintptr_t pc = _Unwind_GetIP(context);
    if (pc == 0 || walk->count == walk->capacity)
        return _URC_END_OF_STACK;
#ifdef __arm__
    uintptr_t sp = _Unwind_GetGR(context, 13);
#else
    uintptr_t sp = _Unwind_GetCFA(context);
#endif
    walk->frames[walk->count++] = (struct pp_frame){pc, sp, _Unwind_GetRegionStart(context)};
    return _URC_NO_REASON;
}

size_t pp_unwind_anywhere(struct pp_frame *frames, size_t capacity)
{
    struct walk walk = {frames, 0, capacity};
    _Unwind_Backtrace(take_frame, &walk);
    return walk.count;
}

#if PP_HAVE_LIBUNWIND

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#define QUOTE(name) #name
#define RESOLVE(member, name) resolve(handle, &found.member, QUOTE(name))

static struct libunwind {
    bool usable;
    int pipe[2];
    ino_t pipe_inode; /* 0 if it opened none */
    int (*get_context)(unw_context_t *);
    __typeof__(unw_init_local) *init_local;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_reg;
    __typeof__(unw_flush_cache) *flush_cache;
    unw_addr_space_t *address_space;
} libunwind;

static bool resolve(void *handle, void *member, const char *name)
{
    void *address = dlsym(handle, name);
    memcpy(member, &address, sizeof(address));
    return address != NULL;
}

void pp_unwinder_load(void)
{
    /* Linked, it would put its _Unwind_* ahead of libgcc's and break the host's pthread_exit. */
    void *handle = getauxval(AT_BASE) ? dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL) : NULL;
    struct libunwind found = {0};
    found.usable = handle && RESOLVE(init_local, unw_init_local) && RESOLVE(step, unw_step) &&
                   RESOLVE(get_reg, unw_get_reg) && RESOLVE(flush_cache, unw_flush_cache) &&
                   RESOLVE(address_space, unw_local_addr_space);
#if defined(__x86_64__) || defined(__i386__)
    found.usable = found.usable && RESOLVE(get_context, unw_tdep_getcontext);
#endif
    pp_host_lock();
    if (!libunwind.step && pp_mode == PP_MODE_UNDECIDED)
        libunwind = found;
    pp_host_unlock();
}

static PP_NOINLINE size_t walk_with_libunwind(struct pp_frame *frames, size_t capacity)
{
    static unw_context_t context;
    static unw_cursor_t cursor;
#if defined(__x86_64__) || defined(__i386__)
    libunwind.get_context(&context);
#else
    unw_getcontext(&context); /* inline assembly there */
#endif
    /* It would apply an unloaded plug-in's rules to the next one at that address. */
    libunwind.flush_cache(*libunwind.address_space, 0, 0);
    size_t count = 0;
    if (libunwind.init_local(&cursor, &context) != 0)
        return 0;
    while (count < capacity && libunwind.step(&cursor) > 0) {
        unw_word_t pc = 0;
        unw_word_t sp = 0;
        libunwind.get_reg(&cursor, UNW_REG_IP, &pc);
        libunwind.get_reg(&cursor, UNW_REG_SP, &sp);
        if (pc == 0)
            break;
        frames[count++] = (struct pp_frame){pc, sp, 0};
    }
    return count;
}

static ino_t pipe_inode(void)
{
    struct stat ends[2];
    return fstat(libunwind.pipe[0], &ends[0]) == 0 && fstat(libunwind.pipe[1], &ends[1]) == 0 &&
                   S_ISFIFO(ends[0].st_mode) && ends[0].st_ino == ends[1].st_ino
               ? ends[0].st_ino
               : 0;
}

static void start_libunwind(void)
{
    /* Its pipe will get the descriptors that ours has just given back. They must not be the
     * standard ones, which a host that closed them means to open again. */
    libunwind.usable = libunwind.usable && pipe2(libunwind.pipe, O_CLOEXEC) == 0;
    if (!libunwind.usable)
        return;
    close(libunwind.pipe[0]);
    close(libunwind.pipe[1]);
    struct pp_frame frames[4];
    libunwind.usable =
        libunwind.pipe[0] > STDERR_FILENO && walk_with_libunwind(frames, PP_COUNT(frames)) > 0;
    libunwind.pipe_inode = pipe_inode();
}

void pp_unwinder_forked(void)
{
    /* Another thread of the parent may have held the loader's lock. */
    libunwind.usable = false;
}

size_t pp_unwind(struct pp_frame *frames, size_t capacity)
{
    if (libunwind.usable && libunwind.pipe_inode && libunwind.pipe_inode != pipe_inode())
        libunwind.usable = false;
    return libunwind.usable && !pp_host_maybe_in_handler() ? walk_with_libunwind(frames, capacity)
                                                           : pp_unwind_anywhere(frames, capacity);
}

#else

#define start_libunwind() ((void)0)

void pp_unwinder_load(void)
{
}

void pp_unwinder_forked(void)
{
}

size_t pp_unwind(struct pp_frame *frames, size_t capacity)
{
    return pp_unwind_anywhere(frames, capacity);
}

#endif

void pp_unwinder_start(void)
{
    struct pp_frame frames[4];
    pp_unwind_anywhere(frames, PP_COUNT(frames));
    start_libunwind();
}
