/* SPDX-License-Identifier: MIT */
/* Values and users' text, as people read them. Results are valid UTF-8 with no control characters,
 * and last until wording_release(), so they can go straight into a printf. */
#ifndef REPORT_WORDING_H
#define REPORT_WORDING_H

#include "model.h"

/* Control characters, direction overrides and invalid bytes become \xNN. */
const char *say_text(const char *raw);
/* The same within `columns`, with an ellipsis in the middle if need be. */
const char *say_within(const char *raw, size_t columns);
/* 18,931,129 */
const char *say_count(uint64_t count);
/* A mean or a ratio: 0.25, 3.1, 1,200. */
const char *say_number(double value);
/* "1 call", "2 calls" */
const char *say_many(uint64_t count, const char *noun);
/* For tables: "1.25 ms" if the metric is ns, else "18,931,129". */
const char *say_value(uint64_t value, const char *metric);
/* For sentences: "1.25 ms", "18,931,129 instructions". */
const char *say_amount(uint64_t value, const char *metric);
/* "instructions (exact)", "model_cycles (an estimate for ppc750)", "elapsed time". */
const char *say_metric(const struct capture *capture);
/* mode=3, name="x"; empty if there are none. */
const char *say_tags(struct tags tags);
/* run_frame (game.c:41) */
const char *say_frame(const struct frame *frame);
/* thread "main", with rank, pid and host where the capture has several processes. */
const char *say_thread(const struct capture *capture, const struct peak *peak);
/* "blocked: 5.1 ms off the CPU in 1 wait, ..."; empty for CAUSE_NONE. */
const char *say_cause(const struct capture *capture, const struct peak *peak);
/* The arguments must be safe already. */
const char *say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Whether a function is known only as `library+0xoffset`, or by its address. */
bool is_offset(const char *function);
/* The terminal columns that safe text takes. */
size_t text_columns(const char *text);
/* What follows as much of it as fits in `columns`. */
const char *text_skip_columns(const char *text, size_t columns);
/* Rounds to the nearest count, within the range of one. */
uint64_t round_to_count(double value);

void wording_release(void);

#endif
