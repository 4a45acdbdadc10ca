/* SPDX-License-Identifier: MIT */
#include "report_captures.h"

#include "base/text.h"

static const char no_binaries[] = "/dev/null";

GByteArray *file_new(uint32_t version)
{
    struct pp_file_header header = {.version = version};
    memcpy(header.magic, PP_MAGIC, sizeof(header.magic));
    return g_byte_array_append(g_byte_array_new(), (const void *)&header, sizeof(header));
}

void file_add(GByteArray *file, void *record)
{
    g_byte_array_append(file, record, ((const struct pp_section *)record)->size);
    g_free(record);
}

static struct capture *parsed(GBytes *bytes)
{
    gsize size;
    const void *data = g_bytes_get_data(bytes, &size);
    struct capture *capture = capture_parse(data, size, no_binaries, NULL);
    g_bytes_unref(bytes);
    assert_non_null(capture);
    return capture;
}

struct capture *file_read(GByteArray *file)
{
    return parsed(g_byte_array_free_to_bytes(file));
}

struct capture *written_and_read(const struct capture *capture)
{
    return parsed(capture_pack(capture));
}

struct pp_process_record *process_new(bool deterministic, uint64_t process_id)
{
    struct pp_process_record *record = record_new(PP_SECTION_PROCESS);
    record->run_id = 7;
    record->process_id = record->pid = process_id;
    record->rank = -1;
    record->complete = true;
    record->abilities = deterministic ? PP_DETERMINISTIC | PP_EXACT_TREES : 0;
    record->peaks = 3;
    record->log = 100;
    struct pp_metric metric = {0};
    PP_COPY(metric.name, deterministic ? "instructions" : "ns");
    return ADD_ITEMS(record, metrics, &metric, 1);
}

void file_add_costs(GByteArray *file, const uint64_t *costs, size_t count)
{
    struct pp_region_record *region = record_new(PP_SECTION_REGION);
    region->section.id = REGION_ID;
    file_add(file, ADD_TEXT(region, name, "step"));
    struct pp_metric_figures metric = {0};
    uint64_t histogram[PP_BUCKETS] = {0};
    for (size_t i = 0; i < count; i++) {
        pp_figures_add(&metric.figures, costs[i]);
        histogram[pp_bucket(costs[i])]++;
    }
    struct pp_row_record *row = record_new(PP_SECTION_ROW);
    row->section.id = ROW_ID;
    row->region = REGION_ID;
    row->threads = 1;
    PP_COPY(row->thread, "main");
    file_add(file, ADD_ITEMS(row, metrics, &metric, 1));
    file_add(file, histogram_record_new(ROW_ID, histogram));
}

GByteArray *run_new(bool deterministic, uint64_t process_id, uint64_t usual, uint64_t worst)
{
    uint64_t costs[100];
    for (size_t i = 0; i < PP_COUNT(costs); i++)
        costs[i] = i < 99 ? usual : worst;
    GByteArray *file = file_new(PP_FORMAT_VERSION);
    file_add(file, process_new(deterministic, process_id));
    file_add_costs(file, costs, PP_COUNT(costs));
    return file;
}

struct pp_peak_record *peak_new(uint64_t iteration, uint64_t cost)
{
    struct pp_peak_record *record = record_new(PP_SECTION_PEAK);
    record->row = ROW_ID;
    record->kind = PP_PEAK_COSTLY;
    record->iteration = record->began = iteration;
    return ADD_ITEMS(record, values, &cost, 1);
}

struct region *step_of(const struct capture *capture)
{
    struct region *region = capture_region(capture, "step");
    assert_non_null(region);
    return region;
}

struct peak *worst_of(const struct capture *capture)
{
    assert_true(step_of(capture)->peaks->len > 0);
    return step_of(capture)->peaks->pdata[0];
}

uint64_t bucket_of(const struct summary *summary, unsigned index)
{
    uint64_t counts[PP_BUCKETS];
    summary_histogram(summary, counts);
    return counts[index];
}
