/* SPDX-License-Identifier: MIT */
/* Counts from Valgrind tools that are not ours. */
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/process.h"
#include "callgrind_options.h"
#include "format/warning.h"
#include "lib/stacks/loaded_files.h"
#include "recorder/capture/session.h"
#include "settings/path_pattern.h"
#include "settings/settings.h"
#include "vg_backend.h"

enum { ABILITIES = PP_DETERMINISTIC | PP_FOREIGN_TOOL };

static uint64_t cputil_divisor;

static void register_with_cputil(struct pp_counters *counters)
{
    (void)counters;
    PP_VG_REQUEST(PP_CPUTIL_REGISTER, 0, 0, 0);
}

static uint32_t read_cputil(struct pp_counters *counters, uint64_t *totals, enum pp_edge edge)
{
    (void)counters;
    (void)edge;
    totals[0] = PP_VG_REQUEST(PP_CPUTIL_GET_COUNTER, 0, 0, 0) / cputil_divisor;
    return 0;
}

static uint32_t read_patched_callgrind(struct pp_counters *counters, uint64_t *totals,
                                       enum pp_edge edge)
{
    (void)counters;
    (void)edge;
    totals[0] = PP_VG_REQUEST(PP_CALLGRIND_GET_TOTAL, 0, 0, 0);
    return 0;
}

static uint32_t stood_still(const uint64_t *values)
{
    return values[0] == 0;
}

/* Stock callgrind returns no count, so each read makes it dump, and parses the file. */
static struct {
    const char *pattern;
    bool separate_threads;
    uint64_t pid;
    uint32_t part;
    unsigned threads;
    char prefix[PP_PATH_SIZE];
    char path[PP_PATH_SIZE + 32];
} dumps;

static void locate_dumps(void)
{
    dumps.pid = pp_pid();
    pp_expand_path(dumps.pattern, dumps.path, PP_PATH_SIZE);
    pp_anchor_path(dumps.prefix, dumps.path);
}

/* The program's own dumps use up part numbers too, and callgrind numbers the threads. */
static bool find_dump(const char *label, uint32_t *part, char *text, size_t size)
{
    enum { MAX_GAP = 4096, MAX_THREADS = 500 };
    unsigned last_thread = dumps.separate_threads ? MAX_THREADS : 0;
    for (uint32_t number = dumps.part + 1; number < dumps.part + MAX_GAP; number++) {
        for (unsigned thread = dumps.separate_threads; thread <= last_thread; thread++) {
            if (thread)
                pp_format(dumps.path, sizeof(dumps.path), "%s.%u-%s%u", dumps.prefix, number,
                          thread < 10 ? "0" : "", thread);
            else
                pp_format(dumps.path, sizeof(dumps.path), "%s.%u", dumps.prefix, number);
            if (pp_file_read_text(dumps.path, text, size) > 0 && strstr(text, label)) {
                *part = dumps.part = number;
                return true;
            }
        }
    }
    return false;
}

static void name_dump(uint32_t part, char *path, size_t size)
{
    pp_format(path, size, "%s.%u", dumps.prefix, part);
}

static void remove_dump(uint32_t part)
{
    name_dump(part, dumps.path, sizeof(dumps.path));
    pp_file_remove(dumps.path);
}

static bool take_dump(struct pp_counters *counters, char path[PP_PATH_SIZE])
{
    uint32_t part = counters->dump;
    counters->dump = 0;
    name_dump(part, path, PP_PATH_SIZE);
    return part != 0;
}

static bool collect_dump(struct pp_counters *counters, const char *label)
{
    static char text[16384];
    static char plain_name[sizeof(dumps.path)];
    if (counters->dump)
        remove_dump(counters->dump);
    counters->dump = 0;
    if (dumps.pid != pp_pid())
        locate_dumps();
    const char *summary =
        find_dump(label, &counters->dump, text, sizeof(text)) ? strstr(text, "\nsummary:") : NULL;
    if (!summary)
        return false;
    name_dump(counters->dump, plain_name, sizeof(plain_name));
    pp_file_rename(dumps.path, plain_name);
    counters->last[0] += strtoull(summary + strlen("\nsummary:"), NULL, 10);
    return true;
}

/* From glibc 2.32 on. */
extern char libc_single_threaded __asm__("__libc_single_threaded") __attribute__((weak));

/* Where callgrind could not be restarted, the counts of threads cannot be told apart. */
static bool mixes_threads(void)
{
    static bool mixes;
    if (mixes || dumps.separate_threads ||
        (&libc_single_threaded ? libc_single_threaded : dumps.threads < 2))
        return mixes;
    pp_warn(PP_WARNING_COUNTER,
            "callgrind adds up the work of all threads, so iterations are dropped "
            "from the second thread on; give it --separate-threads=yes.");
    return mixes = true;
}

static uint32_t read_stock_callgrind(struct pp_counters *counters, uint64_t *totals,
                                     enum pp_edge edge)
{
    static char label[32];
    if (!label[0])
        pp_format(label, sizeof(label), "peakprof %llx", (unsigned long long)pp_wall_clock_ns());
    PP_VG_REQUEST(PP_CALLGRIND_TOGGLE_COLLECT, 0, 0, 0);
    pp_host_lock();
    PP_VG_REQUEST(PP_CALLGRIND_DUMP_AT, label, 0, 0);
    bool found = collect_dump(counters, label);
    if (found && edge == PP_OPENING) {
        remove_dump(counters->dump);
        counters->dump = 0;
    }
    bool mixed = counters->running && mixes_threads();
    pp_host_unlock();
    totals[0] = counters->last[0];
    PP_VG_REQUEST(PP_CALLGRIND_TOGGLE_COLLECT, 0, 0, 0);
    return !found || mixed;
}

static void start_callgrind_thread(struct pp_counters *counters)
{
    *counters = (struct pp_counters){.running = true};
    dumps.threads++;
}

static void stop_callgrind_thread(struct pp_counters *counters)
{
    if (counters->dump)
        remove_dump(counters->dump);
    counters->dump = 0;
}

static const struct pp_backend *describe(const struct pp_backend *backend, const char *counter,
                                         const char *metric)
{
    struct pp_counters counters = {0};
    PP_COPY(pp_session.description.counter, counter);
    pp_session.peaks_have_files = backend->take_file != NULL;
    pp_session_add_metric(metric);
    pp_backend_calibrate(backend, &counters, 1);
    stop_callgrind_thread(&counters);
    return backend;
}

const struct pp_backend *pp_foreign_tool_backend(char reason[PP_REASON_SIZE])
{
    static const struct pp_backend cputil = {.name = "valgrind",
                                             .abilities = ABILITIES,
                                             .start_thread = register_with_cputil,
                                             .read = read_cputil};
    static const struct pp_backend patched = {.name = "valgrind",
                                              .abilities = ABILITIES,
                                              .read = read_patched_callgrind,
                                              .implausible = stood_still};
    static const struct pp_backend stock = {.name = "valgrind",
                                            .abilities = ABILITIES,
                                            .start_thread = start_callgrind_thread,
                                            .stop_thread = stop_callgrind_thread,
                                            .read = read_stock_callgrind,
                                            .implausible = stood_still,
                                            .take_file = take_dump};
    char tool[PP_PATH_SIZE];
    pp_mapped_valgrind_tool(tool);
    /* Some tools complain of each request that they do not know. */
    bool ours = strcmp(tool, "peakprof") == 0;
    bool callgrind = strcmp(tool, "callgrind") == 0;
    if (ours || strcmp(tool, "cputil") == 0)
        cputil_divisor = PP_VG_REQUEST(PP_CPUTIL_GET_DIVISOR, 0, 0, 0);
    if (cputil_divisor) {
        register_with_cputil(NULL);
        PP_COPY(pp_session.description.model, "cputil's table");
        return describe(&cputil, "cputil", "model_cycles");
    }
    if (!ours && !callgrind) {
        pp_format(reason, PP_REASON_SIZE, "Valgrind's %s counts nothing that peakprof can read",
                  tool[0] ? tool : "tool");
        return NULL;
    }
    PP_VG_REQUEST(PP_CALLGRIND_START, 0, 0, 0);
    if (pp_vg_request_or(UINTPTR_MAX, PP_CALLGRIND_GET_TOTAL, 0, 0, 0) != UINTPTR_MAX)
        return describe(&patched, "callgrind", "instructions");
    const char *pattern = pp_callgrind_option("--callgrind-out-file=");
    dumps.pattern = pattern ? pattern : "callgrind.out.%p";
    dumps.separate_threads =
        pp_equals(pp_span_of(pp_callgrind_option("--separate-threads=")), "yes");
    struct pp_counters counters = {0};
    uint64_t total;
    if (!read_stock_callgrind(&counters, &total, PP_OPENING))
        return describe(&stock, "callgrind", "instructions");
    pp_format(reason, PP_REASON_SIZE,
              "callgrind's dumps are not at %s.N; give --callgrind-out-file on the command line, "
              "and no --combine-dumps",
              dumps.prefix);
    return NULL;
}
