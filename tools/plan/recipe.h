/* SPDX-License-Identifier: MIT */
/* From an expression and a function's signature to a recipe. */
#ifndef PLAN_RECIPE_H
#define PLAN_RECIPE_H

#include "expression.h"
#include "signature.h"

/* The texts and lists of a plan in the making. Offsets count from its start, at `base`. */
struct annex {
    GByteArray *bytes;
    uint32_t base;
    GHashTable *enumerations; /* where their lists are, by their entries */
};

uint32_t annex_add(struct annex *annex, const void *bytes, size_t size);
uint32_t annex_add_text(struct annex *annex, const char *text);

/* "a, b and 3 more", for a message; interned. */
const char *list_some(const GPtrArray *names, guint most);

/* The code of an error that says only that the first name is unknown. */
enum { UNKNOWN_NAME = 1 };

/* Adds to `recipes`. The `error` names what would do instead. */
bool recipe_for_tag(struct subject *subject, struct signature *signature,
                    const struct tag_expression *tag, struct annex *annex, GArray *recipes,
                    GError **error);
void default_recipes(const struct signature *signature, struct annex *annex,
                     struct pp_recipe defaults[PP_ARGUMENT_TAGS + 1]);

#endif
