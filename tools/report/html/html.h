/* SPDX-License-Identifier: MIT */
/* A capture as a web page. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "tools/report/export/export.h"

/* Leaves a failure to write in the stream's error flag. */
void export_html(FILE *out, const struct selection *selection);

#endif
