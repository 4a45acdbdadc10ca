/* SPDX-License-Identifier: MIT */
#include "ending.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "format/warning.h"
#include "recorder/finish.h"

void end_capture(void)
{
    pp_session_finish(true, "");
}

/* QEMU's own way out takes a while, in which the firmware would run on. */
void end_at_limit(void)
{
    end_capture();
    _Exit(EXIT_SUCCESS);
}

void end_in_failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pp_warn(PP_WARNING_UNMEASURED, "%s", text);
    pp_session_finish(false, "");
    _Exit(EXIT_FAILURE);
}

/* Sleeping firmware calls no hook, but QEMU shuts down in good order at this signal. */
gboolean end_after(double seconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM};
    time_t whole = (time_t)seconds;
    struct itimerspec when = {.it_value = {whole, (long)((seconds - (double)whole) * 1e9)}};
    timer_t timer;
    return timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
           timer_settime(timer, 0, &when, NULL) == 0;
}
