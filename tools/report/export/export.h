/* SPDX-License-Identifier: MIT */
/* A capture in other programs' formats, one file for each. */
#ifndef REPORT_EXPORT_H
#define REPORT_EXPORT_H

#include <stdio.h>

#include "tools/report/analysis/comparison.h"

/* An invisible word joiner, behind a folded frame that ends in a number. */
#define FOLDED_NUMBER_END "\u2060"

/* A whole region, or one iteration of it. */
struct part {
    const struct region *region;
    const struct peak *peak; /* or NULL */
    /* Set by count_nested_once(): */
    bool outermost_only; /* its iterations inside others are in the cost of those */
    GPtrArray *inner;    /* struct part: the regions whose nested iterations it holds; or NULL */
};

struct selection {
    const struct capture *capture;
    GPtrArray *parts;                    /* struct part, the most pressing first */
    const struct comparison *comparison; /* or NULL */
    bool with_source;                    /* the page holds annotated source */
};

/* Each leaves a failure to write in the stream's error flag. */
void export_pprof(FILE *out, const struct selection *selection);
void export_callgrind(FILE *out, const struct selection *selection);
void export_folded(FILE *out, const struct selection *selection);
void export_trace(FILE *out, const struct selection *selection);
void export_csv(FILE *out, const struct selection *selection);

/* nesting.c. For the formats made of call paths, whose readers add all parts up. */
void count_nested_once(struct selection *selection);
void part_free(struct part *part);

/* A line on stderr about what the export lacks. `text` must be safe: see fmt.h. */
void export_remark(const char *text);
/* Takes folders and host names out of all that an export may show. */
void hide_places(struct capture *capture);
/* A source file's path, by which other programs find it, but with no home folder in it. */
const char *exported_path(const char *file);
/* `capture` is the one to be exported. */
bool is_export_file(const char *path, const struct capture *capture);

#endif
