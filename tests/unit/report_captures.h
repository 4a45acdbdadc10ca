/* SPDX-License-Identifier: MIT */
/* Captures for the report's unit tests, made record by record. */
#ifndef TESTS_REPORT_CAPTURES_H
#define TESTS_REPORT_CAPTURES_H

#include <string.h>

#include "tools/report/file/capture_file.h"
#include "tools/report/file/layout.h"
#include "tools/report/util/intern.h"
#include "unit.h"

enum { REGION_ID = 1, ROW_ID = 2, OUTER = 0x10, INNER = 0x20, OTHER = 0x30 };

/* A file in the live form, with only its header. */
GByteArray *file_new(uint32_t version);
/* Takes the record. */
void file_add(GByteArray *file, void *record);
/* Takes the file, which must be a capture. Its binaries are not looked for. */
struct capture *file_read(GByteArray *file);

/* Complete, and in instructions if it is deterministic, else in ns. */
struct pp_process_record *process_new(bool deterministic, uint64_t process_id);
/* Adds the region "step", and a thread whose iterations had these costs. */
void file_add_costs(GByteArray *file, const uint64_t *costs, size_t count);
/* A file with all of those. `usual` is the cost of 99 iterations, and `worst` of the 100th. */
GByteArray *run_new(bool deterministic, uint64_t process_id, uint64_t usual, uint64_t worst);
struct pp_peak_record *peak_new(uint64_t iteration, uint64_t cost);

struct region *step_of(const struct capture *capture);
struct peak *worst_of(const struct capture *capture);
/* What `merge` writes, read again. */
struct capture *written_and_read(const struct capture *capture);
uint64_t bucket_of(const struct summary *summary, unsigned index);

#endif
