/* SPDX-License-Identifier: MIT */
/* The model's parts as people read them. Results are as in fmt.h. */
#ifndef REPORT_WORDING_H
#define REPORT_WORDING_H

#include "tools/report/analysis/explain.h"
#include "tools/report/model/budgets.h"
#include "tools/report/util/fmt.h"

/* For tables: "1.25 ms" if the metric is ns, else "18,931,129". */
const char *fmt_value(uint64_t value, const char *metric);
/* For sentences: "1.25 ms", "18,931,129 instructions". */
const char *fmt_amount(uint64_t value, const char *metric);
/* "instructions (exact)", "model_cycles (an estimate for ppc750)", "elapsed time". */
const char *fmt_metric(const struct capture *capture);
const char *fmt_region_metric(const struct capture *capture, const struct region *region);
/* For a capture that lacks a call tree: why, or how to get one. */
const char *fmt_tree_advice(const struct capture *capture);
/* mode=3, name="x"; empty if there are none. */
const char *fmt_tags(struct tags tags);
/* game.c */
const char *fmt_file(const char *path);
/* game.c:41, of a frame that has a file. */
const char *fmt_line(const struct frame *frame);
/* run_frame (game.c:41) */
const char *fmt_frame(const struct frame *frame);
/* thread "main", with its case, or its rank, pid and host, where the capture has several. */
const char *fmt_thread(const struct capture *capture, const struct peak *peak);
/* rank 2 main */
const char *fmt_thread_name(const char *name, int64_t rank);
/* iteration 7 on thread "main", mode=3 */
const char *fmt_iteration(const struct capture *capture, const struct peak *peak);
/* Whether it is the C library's, and calls main() or a thread's function. */
bool is_start_up_code(const struct frame *frame);
/* "blocked: 5.1 ms off the CPU in 1 wait, ..."; empty for CAUSE_NONE. */
const char *fmt_cause(const struct capture *capture, const struct peak *peak);
/* "running 1.2 ms in 3 visits, suspended 40 ms"; empty unless it is a job. */
const char *fmt_job(const struct capture *capture, const struct peak *peak);
/* "physics: 9.1 ms, against a typical 1.2 ms" */
const char *fmt_part(const struct capture *capture, const struct region *region,
                     const struct peak *peak, const struct nested *part);
/* "a > b > c" */
const char *fmt_path(const struct explanation *explanation);
/* "runs in 9 of 5,000 iterations" */
const char *fmt_rarity(uint64_t ran_in, uint64_t iterations);
/* "b is called more often: 2,000 calls against 3"; empty for CHANGE_NONE. */
const char *fmt_change(const struct explanation *explanation, const char *metric);

#endif
