/* SPDX-License-Identifier: MIT */
/* Types and variables in the debug information. An entry whose `addr` is NULL is `void`. */
#ifndef PLAN_TYPES_H
#define PLAN_TYPES_H

#include "plan/plan.h"
#include "subject.h"

struct member {
    Dwarf_Die type;
    uint64_t first_bit;
    uint64_t bits; /* of a bit field; else 0 */
};

/* The entry's type, without typedefs and qualifiers. */
Dwarf_Die type_of(Dwarf_Die *entry);
int tag_of(Dwarf_Die *type);
uint64_t size_of(Dwarf_Die *type);
uint64_t number_of(Dwarf_Die *entry, unsigned attribute, uint64_t fallback);
bool has_flag(Dwarf_Die *entry, unsigned attribute);

bool is_structure(Dwarf_Die *type);
/* Whether it is a structure whose name starts so. */
bool is_named(Dwarf_Die *type, const char *prefix);
bool is_reference(Dwarf_Die *type);
bool is_character(Dwarf_Die *type);
/* PP_VALUE_NONE for all but numbers, enums and addresses of up to 64 bits. */
enum pp_value_kind kind_of(Dwarf_Die *type);

/* Its definition, if this unit only declares it. */
Dwarf_Die complete_type(struct subject *subject, Dwarf_Die type);
/* False for a static member, or a base class whose place only the object knows. */
bool place_member(Dwarf_Die *entry, struct member *member);
/* Also those of base classes and of nameless members. Adds the names that it passes to `seen`. */
bool find_member(struct subject *subject, Dwarf_Die type, const char *name, struct member *member,
                 GPtrArray *seen);
/* A static of the function, or a global that it can see; NULL if there is none. */
Dwarf_Die *find_variable(struct subject *subject, Dwarf_Die *function, const char *name);
/* Adds the names of the globals that are spelt nearly so. */
void list_near_variables(struct subject *subject, const char *name, GPtrArray *names);

#endif
