/* SPDX-License-Identifier: MIT */
#include "finish.h"

#include <linux/errno.h>

#include "base/host.h"
#include "base/message.h"
#include "base/process.h"
#include "open.h"
#include "output.h"
#include "row.h"
#include "session.h"
#include "settings/path_pattern.h"
#include "settings/settings.h"
#include "stacks.h"
#include "store.h"

void pp_session_finish(const char *remark)
{
    struct pp_process_record *process = PP_ACQUIRE(pp_session.process);
    /* A child made without fork handlers shares its parent's capture. */
    if (!process || process->complete || process->pid != pp_pid())
        return;
    pp_host_lock();
    pp_regions_note_unused_settings();
    PP_STORE(process->complete, 1);
    const char *path = pp_output_finish();
    pp_host_unlock();
    if (path && !pp_settings.quiet)
        pp_print("wrote %s (%s%s); read it with `peakprof-report`.", path,
                 pp_session_primary_metric(), remark);
}

int pp_session_dump(const char *pattern)
{
    char path[PP_PATH_SIZE];
    const char *problem = pp_expand_path(pattern, path, sizeof(path));
    int error = problem ? -EINVAL : pp_session_open() ? pp_output_write(path) : -ENOMEM;
    if (error)
        pp_print("cannot write the capture %s (%s).", pattern,
                 problem ? problem : pp_host_error_text(error));
    return error;
}

void pp_session_forget(void)
{
    pp_session.process = NULL;
    pp_session.forked = true;
    __builtin_memset(pp_session.early_incidents, 0, sizeof(pp_session.early_incidents));
    pp_warnings_send_to(NULL);
    pp_store_forget();
    pp_stacks_forget();
    pp_regions_forget();
    pp_rows_forget();
}
