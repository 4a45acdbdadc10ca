/* SPDX-License-Identifier: MIT */
#include "call_paths.h"

#include <string.h>

#include "base/host.h"
#include "lib/unwind/detours.h"
#include "lib/unwind/unwinder.h"
#include "loaded_files.h"
#include "recorder/capture/incidents.h"
#include "recorder/capture/stacks.h"

enum { OWN_FRAMES = 16, MAX_CHECKS = 2 * PP_MAX_FRAMES, MAX_SCANNED_BYTES = 8192 };

/* Either a word of the stack holds `pc`, or `pc` still lies in `module`. */
struct check {
    const uintptr_t *word;
    const struct pp_module *module;
    uintptr_t pc;
};

struct pp_call_path {
    struct pp_call_path *next;
    struct pp_call call;
    uintptr_t callee;
    uint32_t stack;
    uint32_t check_count;
    struct check checks[];
};

static struct pp_call_path **bucket_of(struct pp_call_paths *paths, struct pp_call call)
{
    return &paths->buckets[pp_hash_step(call.pc, call.sp) % PP_COUNT(paths->buckets)];
}

/* Innermost first: each match vouches for the frame that the next word lies in. */
__attribute__((no_sanitize("address", "thread"))) static bool holds(const struct pp_call_path *path)
{
    for (const struct check *check = path->checks; check < path->checks + path->check_count;
         check++)
        if (check->word ? pp_real_return(*check->word) != check->pc
                        : pp_module_at(check->pc) != check->module)
            return false;
    return true;
}

/* Adds a check for the word that `callee` returns through; false if there is none to be found,
 * as across a signal. */
__attribute__((no_sanitize("address", "thread"))) static bool
check_return(struct check *checks, size_t *count, const struct pp_frame *callee,
             const struct pp_frame *caller)
{
    const uintptr_t *end = (const uintptr_t *)caller->sp;
    if (caller->sp <= callee->sp || caller->interrupted)
        return false;
#if defined(__x86_64__) || defined(__i386__)
    const uintptr_t *word = end - 1;
#else /* It is somewhere in the frame; checking every copy of it is still sound. */
    const uintptr_t *word = (const uintptr_t *)callee->sp;
    end = PP_MIN(end, word + MAX_SCANNED_BYTES / sizeof(*word));
#endif
    size_t before = *count;
    for (; word < end; word++) {
        if ((pp_real_return(*word) | 1) != (caller->pc | 1)) /* bit 0 marks Thumb code */
            continue;
        if (*count == MAX_CHECKS)
            return false;
        checks[(*count)++] = (struct check){.word = word, .pc = pp_real_return(*word)};
    }
    return *count > before;
}

static void remember(struct pp_call_paths *paths, struct pp_call call, uint32_t stack,
                     const struct check *checks, size_t count)
{
    size_t words = (sizeof(struct pp_call_path) + count * sizeof(*checks)) / sizeof(uintptr_t);
    if (paths->used + words > PP_COUNT(paths->arena))
        pp_call_paths_clear(paths);
    struct pp_call_path *path = (void *)(paths->arena + paths->used);
    struct pp_call_path **bucket = bucket_of(paths, call);
    *path = (struct pp_call_path){*bucket, call, paths->callee, stack, (uint32_t)count};
    memcpy(path->checks, checks, count * sizeof(*checks));
    paths->used += words;
    *bucket = path;
}

static uint32_t learn(struct pp_call_paths *paths, struct pp_call call)
{
    /* Static, under the lock: a real-time thread's stack may be small. */
    static struct pp_frame walked[OWN_FRAMES + PP_MAX_FRAMES + 1];
    static pp_code codes[PP_MAX_FRAMES];
    static struct check checks[MAX_CHECKS + PP_MAX_FRAMES];
    bool whole;
    size_t count = pp_unwind_here(walked, PP_COUNT(walked), &whole);
    struct pp_frame *frames = walked;
    /* In a hooked recursion, deeper calls may have the same return address. */
    for (; count && ((frames->pc | 1) != (call.pc | 1) || (paths->callee && frames->sp <= call.sp));
         count--)
        frames++;
    if (count == 0) {
        frames = walked + 1;
        frames[count++] = (struct pp_frame){.pc = call.pc, .sp = call.sp};
        whole = false;
    }
    if (paths->callee) {
        *--frames = (struct pp_frame){.pc = paths->callee, .sp = call.sp, .interrupted = true};
        count++;
    }
    if (count > PP_MAX_FRAMES) {
        pp_incident(PP_STACK_CUT, NULL);
        count = PP_MAX_FRAMES;
    }
    size_t check_count = 0;
    bool checkable = true;
    for (size_t i = 1; i < count && checkable; i++)
        checkable = check_return(checks, &check_count, &frames[i - 1], &frames[i]);
    const struct pp_module *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        uintptr_t inside_call = pp_frame_place(&frames[i]);
        const struct pp_module *module = pp_module_at(inside_call);
        codes[i] = pp_module_code(module, inside_call);
        if (module != previous && pp_module_may_unload(module))
            checks[check_count++] = (struct check){.module = module, .pc = inside_call};
        previous = module;
    }
    if (!whole && count < PP_MAX_FRAMES)
        codes[count++] = PP_CODE_UNKNOWN_CALLERS;
    uint32_t stack = pp_stack_id(codes, count);
    if (checkable)
        remember(paths, call, stack, checks, check_count);
    return stack;
}

uint32_t pp_call_path_id(struct pp_call_paths *paths, struct pp_call call)
{
    for (const struct pp_call_path *path = *bucket_of(paths, call); path; path = path->next)
        if (path->call.pc == call.pc && path->call.sp == call.sp && path->callee == paths->callee &&
            holds(path))
            return path->stack;
    pp_host_lock();
    uint32_t stack = learn(paths, call);
    pp_host_unlock();
    return stack;
}

void pp_call_paths_clear(struct pp_call_paths *paths)
{
    memset(paths->buckets, 0, sizeof(paths->buckets));
    paths->used = 0;
}
