/* SPDX-License-Identifier: MIT */
#include "table.h"

#define SETTING(name, ...) [PP_SETTING_##name] = {"PEAKPROF_" #name, __VA_ARGS__}
#define TEXT(fallback) .kind = PP_SETTING_IS_TEXT, .text = fallback
#define SWITCH(on) .kind = PP_SETTING_IS_SWITCH, .fallback = on
#define COUNT(usual, least, most)                                                                  \
    .kind = PP_SETTING_IS_COUNT, .fallback = (usual), .min = (least), .max = (most)
#define CHOICE(choices) .kind = PP_SETTING_IS_CHOICE, .text = choices

const struct pp_setting_entry pp_setting_table[PP_SETTINGS] = {
    SETTING(BACKEND, "what counts", CHOICE("auto, valgrind, papi, perf, clock, off")),
    SETTING(STRICT, "exit rather than fall back", SWITCH(false)),
    SETTING(WARMUP, "first iterations to leave out", COUNT(0, 0, INT64_MAX)),
    SETTING(BUDGET, "limits, as in step=250us or block=20us/frames", TEXT(NULL)),
    SETTING(CASE, "the test that the process belongs to", TEXT(NULL)),
    SETTING(PEAKS, "peaks for each region and thread", COUNT(5, 1, 1000)),
    SETTING(KEEP, "iterations to keep whole, as in step:412", TEXT(NULL)),
    SETTING(LOG, "last iterations to log", COUNT(0, 0, 10000000)),
    SETTING(OUTPUT, "the capture", TEXT("peakprof.out.%p")),
    SETTING(RUN, "a name that the processes of one run share", TEXT(NULL)),
    SETTING(LIVE_DIR, "where a running program's capture lives", TEXT("/dev/shm")),
    SETTING(COPIER, "the process that keeps the capture up to date", CHOICE("auto, on, off")),
    SETTING(QUIET, "leave out the line that names the capture", SWITCH(false)),
    SETTING(EVENTS, "events to count; the first ranks the iterations", TEXT(NULL)),
    SETTING(CALLERS, "split figures by call stack", SWITCH(false)),
    SETTING(SAMPLE_HZ, "stack samples each second", COUNT(0, 0, 20000), .unit = "hz"),
    SETTING(CAUSES, "how a peak's cause is found", CHOICE("perf, rusage, off")),
    SETTING(TRY_PERF, "under a seccomp filter, try perf_event in a child", SWITCH(false)),
    SETTING(MODEL, "a processor or a .cut file, for modelled cycles", TEXT(NULL)),
    SETTING(CACHE, "simulate caches: 1, cold, or NAME=NUMBER", TEXT(NULL)),
    SETTING(LINES, "count each source line under Valgrind", SWITCH(true)),
    SETTING(THREADS, "whose work counts under Valgrind", CHOICE("auto, own, all")),
    SETTING(DENORMALS, "list arithmetic on denormal numbers as a hazard", SWITCH(false)),
    SETTING(QEMU, "the emulator for --target", TEXT("qemu-system-arm")),
    SETTING(TOOL_DIR, "the folder of the Valgrind tool", TEXT(NULL)),
    SETTING(VALGRIND, "Valgrind's launcher", TEXT(NULL)),
    SETTING(PLANNER, "set by peakprof-run, for --function", TEXT(NULL)),
};

int pp_parse_choice(struct pp_span word, const char *choices)
{
    struct pp_span rest = pp_span_of(choices);
    for (int index = 0; rest.length; index++)
        if (pp_is_word(word, pp_excerpt(pp_split(&rest, ",")).text))
            return index;
    return -1;
}

int pp_parse_flag(struct pp_span word)
{
    int index = pp_parse_choice(word, "0, 1, off, on, no, yes, false, true");
    return index < 0 ? -1 : index % 2;
}
