/* SPDX-License-Identifier: MIT */
/* The ways in which a run ends. Each leaves a capture. */
#ifndef PP_QEMU_ENDING_H
#define PP_QEMU_ENDING_H

#include <glib.h>

/* QEMU is about to exit. */
void end_capture(void);
G_GNUC_NORETURN void end_at_limit(void);
/* The capture is marked as incomplete, and keeps the message. */
G_GNUC_NORETURN void end_in_failure(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* By the host's clock, and in place of an earlier call. False, with errno set, if there is no
 * timer. */
gboolean end_after(double seconds);
/* The same a little later, so that the run can first end between iterations. */
gboolean limit_time(double seconds);
gboolean time_is_up(void);

#endif
