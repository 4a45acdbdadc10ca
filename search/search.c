/* SPDX-License-Identifier: MIT */
/* Stands between libFuzzer and the target. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

#include "holders.h"
#include "kept.h"
#include "marks.h"
#include "mutate.h"
#include "progress.h"
#include "wrap.h"

enum { RANDOM_INPUTS = 15, REJECTED = -1 };

/* Where the input that runs next has come from. */
static enum { CORPUS, EARLIER_SEARCH, RANDOM_BYTES, MUTATION } source;
static const char *folder = "worst";
static unsigned random_inputs;
static bool has_begun;

static const char *value_of(const char *argument, const char *option)
{
    return strncmp(argument, option, strlen(option)) == 0 ? argument + strlen(option) : NULL;
}

/* libFuzzer builds inputs from values that the target compared, and some of those are addresses. */
static void restart_at_fixed_addresses(char **arguments)
{
    int persona = personality(0xffffffff);
    if (persona >= 0 && !(persona & ADDR_NO_RANDOMIZE) &&
        personality((unsigned)persona | ADDR_NO_RANDOMIZE) >= 0)
        execv("/proc/self/exe", arguments);
}

static void tell_of_unknown(const char *option, bool target_reads_options)
{
    fprintf(stderr,
            "peakprof: %s is no option of the search%s. It has --worst=FOLDER and --region=NAME; "
            "-help=1 lists libFuzzer's.\n",
            option, target_reads_options ? ", and is left to the target" : "");
    if (!target_reads_options)
        _exit(2);
}

/* libFuzzer leaves options with two dashes to the target. */
PP_WRAP_IF_ANY(int, LLVMFuzzerInitialize, (int *count, char ***arguments))
{
    /* An endless loop is to be expected here, and a shorter input is no better one. */
    static char defaults[][20] = {"-timeout=20", "-reduce_inputs=0"};
    enum { ADDED = sizeof(defaults) / sizeof(*defaults) };
    static char **ours;
    if (!(ours = calloc((size_t)*count + ADDED + 1, sizeof(*ours))))
        abort();
    ours[0] = (*arguments)[0];
    for (int i = 0; i < ADDED; i++)
        ours[i + 1] = defaults[i];
    for (int i = 1; i < *count; i++) {
        const char *argument = ours[i + ADDED] = (*arguments)[i];
        if (value_of(argument, "-seed="))
            restart_at_fixed_addresses(*arguments);
        else if (value_of(argument, "--worst="))
            folder = value_of(argument, "--worst=");
        else if (value_of(argument, "--region="))
            pp_marks_choose(value_of(argument, "--region="));
        else if (value_of(argument, "--"))
            tell_of_unknown(argument, PP_REAL(LLVMFuzzerInitialize) != NULL);
    }
    *count += ADDED;
    *arguments = ours;
    return PP_REAL(LLVMFuzzerInitialize) ? PP_REAL(LLVMFuzzerInitialize)(count, arguments) : 0;
}

/* Not before the first mutation: libFuzzer may only be running a file, or merging corpora. */
static void begin_search(void)
{
    has_begun = true;
    if (!pp_edges_exist()) {
        fputs("peakprof: no code counts its edges; compile the target with clang and `pkg-config "
              "--cflags peakprof-search`.\n",
              stderr);
        _exit(2);
    }
    pp_kept_open(folder);
    atexit(pp_progress_finish);
    random_inputs = pp_progress_usual_count() ? 0 : RANDOM_INPUTS;
}

PP_WRAP(int, LLVMFuzzerTestOneInput, (const uint8_t *bytes, size_t size))
{
    bool had_marks = pp_marks_are_used();
    pp_run_clear();
    pp_marks_begin_run();
    int result = PP_REAL(LLVMFuzzerTestOneInput)(bytes, size);
    pp_marks_end_run();
    /* The costs so far were those of whole runs. */
    if (pp_marks_are_used() != had_marks) {
        pp_holders_forget();
        pp_kept_forget();
        pp_progress_forget_usual();
    }
    if (result == REJECTED)
        return result;
    /* With no corpus, libFuzzer starts from an empty input and a line feed. */
    if ((source == CORPUS && size > 1) || source == RANDOM_BYTES)
        pp_progress_note_usual(pp_run.cost, source == RANDOM_BYTES);
    bool is_better = pp_holders_offer(bytes, size);
    if (has_begun && (is_better || source == EARLIER_SEARCH || pp_run.cost > pp_kept_cost(0)))
        pp_kept_offer(bytes, size);
    if (source == MUTATION)
        pp_progress_tick();
    return result;
}

PP_WRAP_IF_ANY(size_t, LLVMFuzzerCustomMutator,
               (uint8_t * bytes, size_t size, size_t room, unsigned seed))
{
    static bool has_rerun_costliest;
    uint64_t random = seed;
    if (!has_begun)
        begin_search();
    source = EARLIER_SEARCH;
    if (pp_kept_next_earlier(bytes, room, &size))
        return size;
    source = RANDOM_BYTES;
    if (random_inputs) {
        random_inputs--;
        return pp_fill_at_random(bytes, room, &random);
    }
    source = MUTATION;
    /* The corpus ran before the folder was open, and may hold the record. */
    const struct pp_input *start =
        has_rerun_costliest ? pp_holders_choose(pp_random(&random)) : pp_holders_costliest();
    if (start && start->size && start->size <= room)
        memcpy(bytes, start->bytes, size = start->size);
    if (!has_rerun_costliest) {
        has_rerun_costliest = true;
        return size;
    }
    do
        size =
            PP_REAL(LLVMFuzzerCustomMutator)
                ? PP_REAL(LLVMFuzzerCustomMutator)(bytes, size, room, (unsigned)pp_random(&random))
                : pp_mutate(bytes, size, room, &random);
    while (size && pp_random(&random) % 4 == 0);
    return size;
}
