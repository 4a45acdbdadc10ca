/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "translation.h"

#include <pub_tool_libcfile.h>
#include <pub_tool_options.h>
#include <pub_tool_vkiscnums.h>

#include "processor.h"
#include "vgtool/core/threads.h"
#include "vgtool/cost_model/prices.h"

bool pp_faults_are_precise;
const IRSB *pp_plain_block;
struct pp_block_prefix pp_block_prefix;

static bool checks_all_code;
static bool retranslation_is_due;

void pp_retranslate_soon(void)
{
    pp_end_time_slice();
    retranslation_is_due = true;
}

void pp_retranslate_if_due(void)
{
    if (retranslation_is_due)
        pp_discard_all_translations();
    retranslation_is_due = false;
}

static bool is_loaded_file(ULong device, ULong inode)
{
    for (const DebugInfo *file = VG_(next_DebugInfo)(NULL); file;
         file = VG_(next_DebugInfo)(file)) {
        const NSegment *text = VG_(am_find_nsegment)(VG_(DebugInfo_get_text_avma)(file));
        if (text && text->kind == SkFileC && text->dev == device && text->ino == inode)
            return true;
    }
    return false;
}

/* The core checks code that no file backs. A file's code stays as it is only in a program or a
 * library that nothing can write to. */
static bool may_be_rewritten(Addr address)
{
    static ULong trusted_device;
    static ULong trusted_inode;
    const NSegment *segment = VG_(am_find_nsegment)(address);
    if (!segment || segment->kind != SkFileC)
        return false;
    if (checks_all_code || segment->hasW)
        return true;
    if (segment->dev == trusted_device && segment->ino == trusted_inode)
        return false;
    const char *name = VG_(am_get_filename)(segment);
    if (!name || VG_(strstr)(name, "/memfd:") || !is_loaded_file(segment->dev, segment->ino))
        return true;
    trusted_device = segment->dev;
    trusted_inode = segment->ino;
    return false;
}

static UInt (*core_needs_check)(void *, VexRegisterUpdates *, const VexGuestExtents *);

static UInt needs_check(void *closure, VexRegisterUpdates *updates, const VexGuestExtents *extents)
{
    UInt checked = core_needs_check(closure, updates, extents);
    for (UInt i = 0; i < extents->n_used; i++)
        checked |= (UInt)may_be_rewritten(extents->base[i]) << i;
    /* A division faults too, and a load whose value is not used. */
    if (pp_faults_are_precise)
        *updates = VexRegUpdAllregsAtEachInsn;
    return checked;
}

/* Behind the check of the time slice, which a chained jump may skip. The core moves a block's code
 * anyway, so nothing in it depends on its address. */
static void insert_prefix(const VexTranslateArgs *arguments, VexTranslateResult *result)
{
    Int check = LibVEX_evCheckSzB(arguments->arch_host);
    UChar *start = arguments->host_bytes + check;
    VG_(memmove)(start + pp_block_prefix.size, start, (SizeT)(*arguments->host_bytes_used - check));
    VG_(memcpy)(start, pp_block_prefix.bytes, pp_block_prefix.size);
    *arguments->host_bytes_used += (Int)pp_block_prefix.size;
    if (result->offs_profInc >= 0)
        result->offs_profInc += (Int)pp_block_prefix.size;
}

PP_WRAP(VexTranslateResult, translate, "LibVEX_Translate", (VexTranslateArgs * arguments))
{
    core_needs_check = arguments->needs_self_check;
    arguments->needs_self_check = needs_check;
    arguments->host_bytes_size -= (Int)sizeof(pp_block_prefix.bytes);
    pp_block_prefix.size = 0;
    pp_processor_prepare(arguments);
    VexTranslateResult result = real_translate(arguments);
    if (result.status == VexTransOK && pp_block_prefix.size)
        insert_prefix(arguments, &result);
    return result;
}

PP_WRAP(IRSB *, optimise, "do_iropt_BB",
        (IRSB * block, void *specialise, void *is_precise, VexRegisterUpdates updates, Addr address,
         VexArch processor))
{
    pp_processor_mend(block);
    pp_plain_block = pp_faults_are_precise && pp_prices.counts_cycles
                         ? real_optimise(deepCopyIRSB(block), specialise, is_precise,
                                         VexRegUpdSpAtMemAccess, address, processor)
                         : NULL;
    block = real_optimise(block, specialise, is_precise, updates, address, processor);
    pp_processor_trim(block);
    return block;
}

/* VEX's checks of its own output take an eighth of the time that translating does, so they run only
 * with -v, which the tests use. */
PP_WRAP(void, check_block, "sanityCheckIRSB",
        (const IRSB *block, const HChar *caller, Bool must_be_flat, IRType guest_word))
{
    if (VG_(clo_verbosity) > 0)
        real_check_block(block, caller, must_be_flat, guest_word);
}

void pp_translation_protect(Addr start, SizeT length, Bool readable, Bool writable, Bool runnable)
{
    (void)readable;
    /* The core itself discards code that can no longer run. */
    if (writable && runnable)
        VG_(discard_translations)(start, length, "peakprof");
}

static bool handles_fault(UWord number, const vki_sigaction_toK_t *action)
{
    return (number == VKI_SIGSEGV || number == VKI_SIGBUS || number == VKI_SIGFPE) && action &&
           action->ksa_handler != VKI_SIG_DFL && action->ksa_handler != VKI_SIG_IGN;
}

static bool opens_code_for_writing(const char *path, UWord flags, Int fd)
{
    struct vg_stat file;
    if (!(flags & (VKI_O_WRONLY | VKI_O_RDWR)))
        return false;
    return VG_(string_match)("/proc/*/mem", path) ||
           (VG_(fstat)(fd, &file) == 0 && is_loaded_file(file.dev, file.ino));
}

void pp_translation_after_syscall(UInt number, const UWord *arguments, SysRes result)
{
    if (sr_isError(result))
        return;
    if (number == __NR_rt_sigaction && !pp_faults_are_precise &&
        handles_fault(arguments[0], (const void *)arguments[1])) {
        pp_faults_are_precise = true;
        pp_discard_all_translations();
    }
    const UWord *from_path = arguments + (number == __NR_openat);
    if ((number == __NR_open || number == __NR_openat) && !checks_all_code &&
        opens_code_for_writing((const char *)from_path[0], from_path[1], (Int)sr_Res(result))) {
        checks_all_code = true;
        pp_discard_all_translations();
    }
}
