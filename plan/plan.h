/* SPDX-License-Identifier: MIT */
/* What peakprof-run has worked out for the functions that --function names in one file: how to
 * read their tags and, for a native run, how to hook them. A process asks for it as it meets the
 * file. Addresses are the file's own; texts and lists are offsets from the plan's start. */
#ifndef PP_PLAN_H
#define PP_PLAN_H

#include "base/files.h"

/* The socket's name, in the folder that the setting PEAKPROF_PLANNER names. */
#define PP_PLANNER_SOCKET ".planner"
#define PP_HOOKS_FILE "libpeakprof-hooks.so"

/* What a call holds at its entry or return. lib/hooks/trampoline.S saves them in this order.
 * On arm64 the same words are the first arguments, the result and the vector registers. */
enum pp_word {
    PP_WORD_RDI,
    PP_WORD_RSI,
    PP_WORD_RDX,
    PP_WORD_RCX,
    PP_WORD_R8,
    PP_WORD_R9,
    PP_WORD_RAX,
    PP_WORD_XMM0,       /* the low halves of eight */
    PP_WORD_X6 = 15,    /* and X7, which only arm64 has */
    PP_WORD_STACK = 18, /* the return address, and after it the arguments on the stack */
};

enum pp_source { PP_FROM_WORD, PP_FROM_STACK, PP_FROM_FILE, PP_FROM_CONSTANT };

enum pp_value_kind {
    PP_VALUE_NONE,
    PP_VALUE_REGISTER, /* of unknown width and sign */
    PP_VALUE_SIGNED,
    PP_VALUE_UNSIGNED,
    PP_VALUE_FLOAT,
    PP_VALUE_STRING,
    PP_VALUE_LENGTH, /* no tag, but that of the string whose recipe comes next */
};

enum { PP_MAX_LOADS = 8, PP_ARGUMENT_TAGS = 4, PP_RESULT_TAG = PP_ARGUMENT_TAGS };

struct pp_enumerator {
    uint64_t value;
    uint64_t name;
};

/* A tag starts as its source's value. Each load replaces that with what lies at an offset from it.
 * A number is then some of its bits; a string lies at one more offset. */
struct pp_recipe {
    uint64_t start; /* a pp_word, an address, or the constant */
    int32_t offsets[PP_MAX_LOADS + 1];
    uint32_t key;
    uint32_t enumerators;
    uint32_t enumerator_count;
    uint32_t most_bytes; /* of a string in an array; else 0 */
    uint8_t source;
    uint8_t loads;
    uint8_t kind;
    uint8_t first_bit;
    uint8_t bits;
};

enum pp_role {
    PP_ROLE_REGION,
    PP_ROLE_CHOOSER, /* an ifunc; natively the process runs it, and asks again */
    /* The C library's ways out of a call. */
    PP_ROLE_LONGJMP,
    PP_ROLE_SETCONTEXT,
    PP_ROLE_SWAPCONTEXT,
    PP_ROLE_THREAD_END,
    PP_ROLE_EXEC,
    PP_ROLE_EXIT,
    PP_ROLE_LOOKUP, /* dlopen and the like, whose result depends on their return address */
};

enum { PP_JUMP_BYTES = 5, PP_MOST_MOVED = 20, PP_MOST_CODE = 80, PP_MOST_FIXUPS = 6 };

/* The 32 bits at `at` are the distance from `end` to `target`. */
struct pp_fixup {
    uint64_t target;
    uint8_t at;
    uint8_t end;
};

/* The function's first instructions, rewritten to run elsewhere and then to go on in it. */
struct pp_moved_code {
    uint8_t original[PP_MOST_MOVED];
    uint8_t original_size;
    uint8_t code[PP_MOST_CODE];
    uint8_t code_size;
    uint8_t fixup_count;
    struct pp_fixup fixups[PP_MOST_FIXUPS];
};

struct pp_planned_function {
    uint64_t address;
    uint32_t role;
    uint32_t region;
    uint32_t tags; /* the recipes of --tag */
    uint32_t tag_count;
    /* arg0 to arg3, and the result. Each is a word or a constant. */
    struct pp_recipe defaults[PP_ARGUMENT_TAGS + 1];
    struct pp_moved_code moved;
};

struct pp_plan {
    uint32_t size;
    uint32_t warning; /* about those that cannot be hooked, or 0 */
    uint32_t is_libc;
    uint32_t count;
    struct pp_planned_function functions[]; /* by address */
};

/* What a chooser returned; `code` is 0 if it could not be run, or chose another file's. */
struct pp_choice {
    uint64_t chooser;
    uint64_t code;
};

/* A program that is about to start gets an empty plan, but is checked for what would go unhooked.
 */
enum pp_occasion { PP_LOADED, PP_STARTING, PP_STARTING_WITHOUT_HOOKS };

/* Its choices follow it. */
struct pp_plan_request {
    uint32_t occasion;
    uint32_t choice_count;
    char path[PP_PATH_SIZE];
};

/* Never freed. NULL if there is no planner, or no answer. Takes the lock, unless the plan is
 * empty. */
const struct pp_plan *pp_plan_ask(const char *folder, const struct pp_plan_request *request,
                                  const struct pp_choice *choices);
const struct pp_planned_function *pp_plan_find(const struct pp_plan *plan, uint64_t address);

PP_INLINE const char *pp_default_key(unsigned which)
{
    static const char *const keys[] = {"arg0", "arg1", "arg2", "arg3", "return"};
    return keys[which];
}

/* A default tag of a function with no debug information. */
PP_INLINE struct pp_recipe pp_register_recipe(unsigned which)
{
    return (struct pp_recipe){.start = which == PP_RESULT_TAG ? PP_WORD_RAX : PP_WORD_RDI + which,
                              .kind = PP_VALUE_REGISTER,
                              .bits = 64};
}

PP_INLINE const void *pp_plan_at(const struct pp_plan *plan, uint64_t offset)
{
    return (const char *)plan + offset;
}

#endif
