/* SPDX-License-Identifier: MIT */
/* Where a function's parameters are at its entry, and its result at its return. */
#ifndef PLAN_SIGNATURE_H
#define PLAN_SIGNATURE_H

#include "types.h"

enum holder { NOWHERE, IN_WORDS, IN_MEMORY, IN_CONSTANT };

/* Something on the way from a name to a tag. */
struct value {
    const char *name; /* may be NULL */
    Dwarf_Die type;
    enum holder holder;
    /* In memory: it lies at the last offset from what this gives. Or the constant, in `start`. */
    struct pp_recipe recipe;
    int words[2];       /* of each eight bytes; -1 for one that no word holds */
    uint64_t first_bit; /* from there */
    uint64_t bits;      /* of a bit field; else 0 */
};

struct signature {
    Dwarf_Die function; /* `addr` is NULL with no debug information, and the rest is then empty */
    GArray *parameters; /* struct value */
    struct value result;
    bool has_varargs;
};

enum { VECTOR_WORDS = 8 };

static inline unsigned integer_words(bool is_arm64)
{
    return is_arm64 ? 8 : 6;
}

static inline int integer_word(unsigned number)
{
    return (int)(number < PP_WORD_RAX ? number : number - PP_WORD_RAX + PP_WORD_X6);
}

struct signature signature_read(struct subject *subject, const struct entry *entry);

#endif
