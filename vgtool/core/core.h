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
extern Int VG_(DebugInfo_syms_howmany)(const DebugInfo *file);
extern void VG_(DebugInfo_syms_getidx)(const DebugInfo *file, Int index, Addr *start, UInt *size,
                                       const HChar **name, const HChar ***aliases, Bool *is_code,
                                       Bool *is_ifunc, Bool *is_global);

PP_INLINE void pp_retranslate(void)
{
    VG_(discard_translations_safely)(VKI_PAGE_SIZE, ~(SizeT)0 - VKI_PAGE_SIZE, "peakprof");
}

#endif
