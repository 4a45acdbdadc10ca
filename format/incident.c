/* SPDX-License-Identifier: MIT */
#include "incident.h"

#include "base/text.h"

static const char *const texts[PP_INCIDENT_KINDS] = {
    [PP_END_WITHOUT_BEGIN] = "misuse: an end or cancel with no begin was ignored",
    [PP_WRONG_ORDER] = "misuse: wrong order, an iteration was still open at the end of the one "
                       "around it and was dropped",
    [PP_NULL_ARGUMENT] = "misuse: a call with a NULL or invalid argument was ignored",
    [PP_RESUME_WITHOUT_PAUSE] = "misuse: a resume with no pause was ignored",
    [PP_LEFT_OPEN] = "an iteration was still open when its thread ended and was dropped",
    [PP_TOO_DEEP] = "an iteration was dropped at the depth limit of 256 open on one thread (a "
                    "begin with no end?)",
    [PP_TOO_MANY_REGIONS] = "a name past the limit of 4,096 regions is not measured",
    [PP_NAME_TOO_LONG] = "a region name past the limit of 16,384 bytes is not measured",
    [PP_TAG_CUT] = "a tag's key or string was cut to the limit of 255 bytes",
    [PP_TAG_DROPPED] = "a tag was dropped at the limit of 2,048 bytes of tags in force",
    [PP_LOG_TAG_DROPPED] = "a tag was left out of the log at the limit of 192 bytes an iteration",
    [PP_STACK_CUT] = "a call stack was cut to the limit of 128 frames",
    [PP_TOO_MANY_STACKS] = "a call stack was dropped at the limit of 65,536 different ones",
    [PP_TOO_MANY_CALLERS] = "an iteration is listed with no caller, past the limit of 1,024 "
                            "callers for a region and thread",
    [PP_THREADS_FOLDED] = "an ended thread was folded into \"(ended threads)\", past the limit of "
                          "1,024 rows; its figures and worst peaks stay, its log does not",
    [PP_TREE_FOLDED] = "a call path past the limit on a tree's depth or size was folded into "
                       "\"[folded]\"",
    [PP_NO_MEMORY] = "something was not recorded for lack of memory",
    [PP_REENTERED] = "a call that interrupted another peakprof call (from a signal handler or the "
                     "peak callback) was dropped",
    [PP_COUNTER_FAULT] = "an iteration was dropped for a counter fault: it stepped back, wrapped, "
                         "did not run throughout or could not be read",
    [PP_SECONDARY_FAULT] =
        "an iteration was kept without one of its other metrics, for a counter "
        "fault: it stepped back, wrapped, did not run throughout or could not be read",
    [PP_NOT_INSTRUMENTED] = "an iteration was dropped because instrumentation was stopped",
    [PP_TOO_MANY_KEPT] = "a callgrind dump past the limit of 1,024 was kept only if it is a peak",
    [PP_SAMPLE_DROPPED] = "a sample is missing from an iteration past the limit of 8 sampled at "
                          "once on a thread",
    [PP_SAMPLES_MISSED] =
        "an iteration lacks samples, as the program had reset, taken or blocked their signal",
    [PP_INTERRUPTED] =
        "an iteration was dropped because a signal handler jumped out of a peakprof call",
    [PP_LONG_DOUBLE] = "it, or a decision before it, needs the 80 bits of long double, which "
                       "Valgrind rounds to 64",
    [PP_FLOAT_FLAGS] = "the floating-point exception flags were read, and Valgrind keeps only some",
    [PP_FLOAT_TRAP] = "it raised an unmasked floating-point exception, for which Valgrind sends "
                      "no SIGFPE",
    [PP_OPEN_TAG_DROPPED] =
        "a tag was dropped at the limit of 24 KiB for the tags of all open iterations of a thread",
    [PP_TREE_DROPPED] =
        "a lesser peak is without its call tree, past the limit on the trees of all peaks together",
    [PP_ONLY_IN_MEMORY] = "a part of the capture is missing: the live file could not take it, and "
                          "the process did not get to write it",
    [PP_CHILD_UNRECORDED] = "a forked child measured, but could not write its capture",
    [PP_INTERVAL_DROPPED] = "an interval between two begins was dropped, as the clock stepped back",
    [PP_UNCLEAR_WORKER] = "it may have waited for another thread's work; PEAKPROF_THREADS=own "
                          "leaves that out, and =all counts every thread",
    [PP_STALE_JOB] = "misuse: a call on a job that had ended, or never began, was ignored",
    [PP_UNPAIRED_VISIT] = "misuse: a job was dropped, as a thread left it without being inside, "
                          "or entered it twice and did not leave",
    [PP_JOB_ENDED_EARLY] = "misuse: a job was dropped, as it ended while another thread was "
                           "inside; leave it before handing it over",
    [PP_TOO_MANY_JOBS] = "a job past the limit of 16,384 open at once is not measured (a job "
                         "with no end?)",
    [PP_JOB_DETAIL_DROPPED] =
        "a job lost its tags, parts or samples, past the limit on those of all open jobs together",
    [PP_OVERLAP] =
        "misuse: an iteration was dropped, as it overlapped other work on its thread, like "
        "a coroutine or a fiber; make it a job, with peakprof_job_begin",
    [PP_ENDED_ELSEWHERE] = "misuse: an iteration that seems to have ended on another thread is not "
                           "measured; make it a job, with peakprof_job_begin",
    [PP_PART_DROPPED] = "a peak may lack a nested region, past the limit of 384 that are parts of "
                        "several open iterations at once",
    [PP_HAZARD_UNPLACED] = "a hazard is counted without its stack, past the limit of 4,096 stacks "
                           "for a kind in a region, or 65,536 in all",
    [PP_NO_BUDGET_TAG] = "an iteration was not judged by its budget, as it lacks the tag that "
                         "PEAKPROF_BUDGET names, or that is no positive number",
    [PP_SLOTS_SHARED] = "a thread keeps fewer peaks and misses than PEAKPROF_PEAKS, as the region "
                        "got its first budget after it was warm there; set one earlier",
    [PP_CALL_ESCAPED] = "a hooked call was dropped, as it was left by a jump or a switch of stacks "
                        "that is not the C library's",
    [PP_TOO_MANY_CALLS] = "a hooked call is not measured, past the limit of 32,767 places that "
                          "call, or of 192 calls open on a thread",
    [PP_CALL_UNHOOKED] = "a hooked call was dropped, as it ends in a tail call of dlopen or dlsym, "
                         "which must see the real caller; Valgrind can count it",
    [PP_INLINED_CALLS] =
        "it is partial, as the function was inlined into some callers, whose calls "
        "are missed in whole or in part; build it with __attribute__((noinline))",
    [PP_POLLED] = "it waited for another thread or a clock in a loop whose passes follow the "
                  "scheduler; pause the region around that wait",
    [PP_UNCLEAR_INTERRUPT] =
        "a call through a pointer could not be told from an interrupt, so costs and threads may be "
        "wrong; call handlers by name, and list them in the vector table in flash",
};

static const char *const doubts[PP_INCIDENT_KINDS] = {
    [PP_LONG_DOUBLE] = "long_double",       [PP_FLOAT_FLAGS] = "exception_flags",
    [PP_FLOAT_TRAP] = "unmasked_exception", [PP_INLINED_CALLS] = "partial",
    [PP_UNCLEAR_WORKER] = "threads",        [PP_POLLED] = "polling",
};

const char *pp_doubt_name(unsigned incident)
{
    return incident < PP_INCIDENT_KINDS ? doubts[incident] : NULL;
}

const char *pp_incident_text(unsigned incident)
{
    return incident < PP_INCIDENT_KINDS ? texts[incident]
                                        : "an event that only a newer peakprof can describe";
}

bool pp_incident_is_misuse(enum pp_incident incident)
{
    return pp_starts_with_word(pp_span_of(texts[incident]), "misuse");
}
