/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Valgrind's core, as a tool sees it. */
#ifndef PP_CORE_H
#define PP_CORE_H

#include <pub_tool_basics.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_debuginfo.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_seqmatch.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_transtab.h>

#include "engine/driver.h"

/* The core has these, but its installed headers do not. */
extern SysRes VG_(am_shared_mmap_file_float_valgrind)(SizeT length, UInt protection, Int fd,
                                                      Off64T offset);
extern SysRes VG_(am_mmap_anon_float_valgrind)(SizeT length);
extern const HChar *VG_(strerror)(UWord error);
extern Bool VG_(get_fnname_raw)(DiEpoch epoch, Addr address, const HChar **name);
extern void VG_(demangle)(Bool cxx, Bool z_encoding, const HChar *symbol, const HChar **name);
extern Int VG_(DebugInfo_syms_howmany)(const DebugInfo *file);
extern void VG_(DebugInfo_syms_getidx)(const DebugInfo *file, Int index, Addr *start, UInt *size,
                                       const HChar **name, const HChar ***aliases, Bool *is_code,
                                       Bool *is_ifunc, Bool *is_global);
extern void VG_(discard_translations)(Addr start, ULong length, const HChar *who);
extern Int VG_(check_executable)(Bool *is_privileged, const HChar *path, Bool allows_privileged);
extern Bool VG_(is_valid_tid)(ThreadId tid);
extern Bool VG_(is_exiting)(ThreadId tid);
extern void VG_(release_BigLock)(ThreadId tid, Int status, const HChar *who);
extern void VG_(acquire_BigLock)(ThreadId tid, const HChar *who);
extern Word VG_(clo_main_stacksize);
extern struct vki_rlimit VG_(client_rlimit_stack);
extern struct pp_log_sink {
    Int fd; /* more follows */
} VG_(log_output_sink);

/* Defines what the core calls in place of its `symbol`, which stays within reach as real_NAME.
 * meson.build lists each for the linker. */
#define PP_WRAP(result, name, symbol, parameters)                                                  \
    result real_##name parameters __asm__("__real_" symbol);                                       \
    result pp_wrap_##name parameters __asm__("__wrap_" symbol);                                    \
    result pp_wrap_##name parameters

PP_INLINE bool pp_is_readable(Addr start, SizeT size)
{
    return VG_(am_is_valid_for_client)(start, size, VKI_PROT_READ);
}

/* Only outside generated code. */
PP_INLINE void pp_discard_all_translations(void)
{
    VG_(discard_translations)(VKI_PAGE_SIZE, ~(ULong)0 - VKI_PAGE_SIZE, "peakprof");
}

/* The same, from a client request. */
PP_INLINE void pp_retranslate(void)
{
    VG_(discard_translations_safely)(VKI_PAGE_SIZE, ~(SizeT)0 - VKI_PAGE_SIZE, "peakprof");
}

#endif
