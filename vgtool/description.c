/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "description.h"

#include <pub_tool_vkiscnums.h>

#include "vgtool/core/guest.h"

#include <pub_tool_clientstate.h>

#include "base/message.h"
#include "config.h"
#include "recorder/capture/session.h"
#include "settings/test_case.h"
#include "vgtool/cost_model/caches.h"

/* As natively, a script's begin with its interpreter. They lie between their count and the
 * environment. */
static char *const *guest_arguments(void)
{
    char *const *end = VG_(client_envp) - 1;
    char *const *first = end;
    while ((UWord)first[-1] != (UWord)(end - first))
        first--;
    return first;
}

void pp_describe_session(void)
{
    static const char *const misses[] = {"i1_misses", "d1_misses", "ll_misses", "branch_misses"};
    struct pp_process_record *description = &pp_session.description;
    VexArchInfo processor;
    VG_(machine_get_VexArchInfo)(NULL, &processor);
    pp_session_add_metric("instructions");
    for (size_t i = 0; i < PP_COUNT(misses) && pp_caches.simulated; i++)
        pp_session_add_metric(misses[i]);
    PP_COPY(description->backend, "valgrind");
    PP_COPY(description->counter, "peakprof");
    PP_COPY(description->valgrind, PP_VALGRIND_VERSION);
    PP_COPY(description->program, VG_(args_the_exename));
    pp_case_note_arguments(guest_arguments());
    pp_case_name(description->test_case);
    description->variant = pp_case_variant();
    pp_format(description->processor, sizeof(description->processor), PP_GUEST_NAME " %llx",
              (unsigned long long)processor.hwcaps);
    description->abilities = PP_DETERMINISTIC | PP_EXACT_TREES;
    pp_session.split_by_caller = true;
}

void pp_describe_input(UInt number, const UWord *arguments, SysRes result)
{
    static bool is_described;
    if (is_described || (number != __NR_read && number != __NR_readv) || (Int)arguments[0] != 0 ||
        sr_isError(result) || sr_Res(result) == 0)
        return;
    is_described = true;
    pp_session.description.variant = pp_case_variant_with_input(pp_session.description.variant);
    if (pp_session.process)
        pp_session.process->variant = pp_session.description.variant;
}
