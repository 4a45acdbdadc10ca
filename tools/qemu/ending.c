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

static gboolean set_timer(timer_t timer, double seconds)
{
    time_t whole = (time_t)seconds;
    struct itimerspec when = {.it_value = {whole, (long)((seconds - (double)whole) * 1e9)}};
    return timer_settime(timer, 0, &when, NULL) == 0;
}

/* Sleeping firmware calls no hook, but QEMU shuts down in good order at this signal. */
gboolean end_after(double seconds)
{
    static timer_t timer;
    static gboolean exists;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM};
    exists = exists || timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
    return exists && set_timer(timer, seconds);
}

static gint has_rung;

static void ring(union sigval unused)
{
    (void)unused;
    g_atomic_int_set(&has_rung, 1);
}

gboolean limit_time(double seconds)
{
    enum { SECONDS_TO_NOTICE = 1 };
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = ring};
    timer_t timer;
    return timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && set_timer(timer, seconds) &&
           end_after(seconds + SECONDS_TO_NOTICE);
}

gboolean time_is_up(void)
{
    return g_atomic_int_get(&has_rung);
}
