/* SPDX-License-Identifier: MIT */
#include "types.h"

#include <dwarf.h>
#include <string.h>

#include "settings/spelling.h"
#include "tools/report/symbols/function_names.h"
#include "tools/report/util/intern.h"

enum { MAX_DEPTH = 32 };

struct variable {
    Dwarf_Die entry;
    const char *scope; /* as in "audio::"; may be empty */
};

Dwarf_Die type_of(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (!entry->addr ||
        !dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type) ||
        dwarf_peel_type(&type, &type) != 0)
        return (Dwarf_Die){0};
    dwarf_formref_die(dwarf_attr(&type, DW_AT_signature, &attribute), &type);
    return type;
}

int tag_of(Dwarf_Die *type)
{
    return type->addr ? dwarf_tag(type) : 0;
}

uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size;
    return type->addr && dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

uint64_t number_of(Dwarf_Die *entry, unsigned attribute, uint64_t fallback)
{
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number) == 0 ? number
                                                                                         : fallback;
}

bool has_flag(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    bool flag = false;
    return dwarf_formflag(dwarf_attr_integrate(entry, attribute, &found), &flag) == 0 && flag;
}

bool is_structure(Dwarf_Die *type)
{
    int tag = tag_of(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool is_named(Dwarf_Die *type, const char *prefix)
{
    const char *name = is_structure(type) ? dwarf_diename(type) : NULL;
    return name && g_str_has_prefix(name, prefix);
}

bool is_reference(Dwarf_Die *type)
{
    return tag_of(type) == DW_TAG_reference_type || tag_of(type) == DW_TAG_rvalue_reference_type;
}

bool is_character(Dwarf_Die *type)
{
    uint64_t encoding = tag_of(type) == DW_TAG_base_type ? number_of(type, DW_AT_encoding, 0) : 0;
    return size_of(type) == 1 && (encoding == DW_ATE_signed_char ||
                                  encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF);
}

enum pp_value_kind kind_of(Dwarf_Die *type)
{
    int tag = tag_of(type);
    uint64_t size = size_of(type);
    if (tag == DW_TAG_pointer_type || is_reference(type))
        return PP_VALUE_UNSIGNED;
    if (size == 0 || size > sizeof(uint64_t))
        return PP_VALUE_NONE;
    if (tag == DW_TAG_enumeration_type) {
        Dwarf_Die base = type_of(type);
        return tag_of(&base) == DW_TAG_base_type ? kind_of(&base) : PP_VALUE_SIGNED;
    }
    switch (tag == DW_TAG_base_type ? number_of(type, DW_AT_encoding, 0) : 0) {
    case DW_ATE_float:
        return size >= sizeof(float) ? PP_VALUE_FLOAT : PP_VALUE_NONE;
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return PP_VALUE_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
    case DW_ATE_UTF:
        return PP_VALUE_UNSIGNED;
    default:
        return PP_VALUE_NONE;
    }
}

static void add_to(GHashTable *table, const char *name, void *item)
{
    g_hash_table_insert(table, (void *)name,
                        g_slist_append(g_hash_table_lookup(table, name), item));
}

/* A definition may stand apart from the scope that declares it, which its symbol still tells. */
static const char *scope_of_variable(Dwarf_Die *entry, const char *around)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    const char *whole = symbol && !*around && is_mangled(symbol) ? plain_name(symbol) : "";
    const char *last = g_strrstr(whole, "::");
    return last ? intern_field(whole, (size_t)(last - whole) + 2) : around;
}

static void index_scope(struct subject *subject, Dwarf_Die *scope, const char *prefix,
                        unsigned depth)
{
    Dwarf_Die child;
    if (depth > MAX_DEPTH || dwarf_child(scope, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        const char *name = dwarf_diename(&child);
        if (tag == DW_TAG_namespace || tag == DW_TAG_module)
            index_scope(subject, &child,
                        name && tag == DW_TAG_namespace ? intern_format("%s%s::", prefix, name)
                                                        : prefix,
                        depth + 1);
        else if (name && tag == DW_TAG_variable && dwarf_hasattr(&child, DW_AT_location))
            add_to(subject->variables, name,
                   g_memdup2(&(struct variable){child, scope_of_variable(&child, prefix)},
                             sizeof(struct variable)));
        else if (name && is_structure(&child) && !dwarf_hasattr(&child, DW_AT_declaration))
            add_to(subject->structures, name, g_memdup2(&child, sizeof(child)));
    } while (dwarf_siblingof(&child, &child) == 0);
}

static void index_names(struct subject *subject)
{
    if (subject->variables)
        return;
    subject->variables = g_hash_table_new(g_str_hash, g_str_equal);
    subject->structures = g_hash_table_new(g_str_hash, g_str_equal);
    Dwarf *dwarf = binary_dwarf(subject->binary);
    Dwarf_Die unit;
    Dwarf_Die split;
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split) == 0;)
        index_scope(subject, type == DW_UT_skeleton && split.addr ? &split : &unit, "", 0);
}

Dwarf_Die complete_type(struct subject *subject, Dwarf_Die type)
{
    const char *name = is_structure(&type) ? dwarf_diename(&type) : NULL;
    if (!name || !dwarf_hasattr(&type, DW_AT_declaration))
        return type;
    index_names(subject);
    GSList *all = g_hash_table_lookup(subject->structures, name);
    /* Namesakes that differ leave it open which one is meant. */
    for (GSList *each = all; each; each = each->next)
        if (size_of(each->data) != size_of(all->data) ||
            number_of(each->data, DW_AT_decl_line, 0) != number_of(all->data, DW_AT_decl_line, 0))
            return type;
    return all ? *(Dwarf_Die *)all->data : type;
}

bool place_member(Dwarf_Die *entry, struct member *member)
{
    int tag = dwarf_tag(entry);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(entry, DW_AT_declaration))
        return false;
    uint64_t bytes = dwarf_hasattr(entry, DW_AT_data_member_location)
                         ? number_of(entry, DW_AT_data_member_location, UINT64_MAX)
                         : 0;
    *member =
        (struct member){type_of(entry), bytes * 8 + number_of(entry, DW_AT_data_bit_offset, 0),
                        number_of(entry, DW_AT_bit_size, 0)};
    /* The older way counts from the top of a word. */
    if (dwarf_hasattr(entry, DW_AT_bit_offset))
        member->first_bit += number_of(entry, DW_AT_byte_size, size_of(&member->type)) * 8 -
                             number_of(entry, DW_AT_bit_offset, 0) - member->bits;
    return bytes != UINT64_MAX;
}

static bool search(struct subject *subject, Dwarf_Die type, const char *name, struct member *member,
                   GPtrArray *seen, unsigned depth)
{
    type = complete_type(subject, type);
    /* Its own hide those that it inherits. */
    for (int inner = 0; inner < 2; inner++) {
        Dwarf_Die child;
        if (depth > MAX_DEPTH || !is_structure(&type) || dwarf_child(&type, &child) != 0)
            return false;
        do {
            struct member place;
            const char *own = dwarf_diename(&child);
            if (!place_member(&child, &place) || inner != !own)
                continue;
            if (own && strcmp(own, name) == 0) {
                *member = place;
                return true;
            }
            if (own && seen && !has_flag(&child, DW_AT_artificial))
                g_ptr_array_add(seen, (void *)own);
            if (!own && search(subject, place.type, name, member, seen, depth + 1)) {
                member->first_bit += place.first_bit;
                return true;
            }
        } while (dwarf_siblingof(&child, &child) == 0);
    }
    return false;
}

bool find_member(struct subject *subject, Dwarf_Die type, const char *name, struct member *member,
                 GPtrArray *seen)
{
    return search(subject, type, name, member, seen, 0);
}

static Dwarf_Die *find_static(Dwarf_Die *function, const char *name)
{
    static Dwarf_Die child;
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    if (!function->addr || dwarf_child(function, &child) != 0)
        return NULL;
    do {
        if (dwarf_tag(&child) == DW_TAG_variable && g_strcmp0(dwarf_diename(&child), name) == 0 &&
            dwarf_getlocation(dwarf_attr(&child, DW_AT_location, &attribute), &ops, &count) == 0 &&
            count == 1 && (ops->atom == DW_OP_addr || ops->atom == DW_OP_addrx))
            return &child;
    } while (dwarf_siblingof(&child, &child) == 0);
    return NULL;
}

Dwarf_Die *find_variable(struct subject *subject, Dwarf_Die *function, const char *name)
{
    Dwarf_Die *best = find_static(function, name);
    if (best)
        return best;
    index_names(subject);
    const char *last = g_strrstr(name, "::");
    const char *bare = last ? last + 2 : name;
    g_autofree char *typed = g_strndup(name, (size_t)(bare - name));
    const char *inside = function->addr ? entry_name(function) : "";
    size_t best_rank = 0;
    bool is_unclear = false;
    for (GSList *each = g_hash_table_lookup(subject->variables, bare); each; each = each->next) {
        struct variable *variable = each->data;
        if (!g_str_has_suffix(variable->scope, typed))
            continue;
        /* The function's own unit comes first, and then the scopes around it from the inside. */
        size_t implied = strlen(variable->scope) - strlen(typed);
        bool is_own = function->addr && variable->entry.cu == function->cu;
        size_t rank = strncmp(inside, variable->scope, implied) != 0 ? 1
                      : is_own                                       ? 3 + 2 * implied + 1
                      : has_flag(&variable->entry, DW_AT_external)   ? 3 + 2 * implied
                                                                     : 2;
        is_unclear = rank > best_rank ? false : is_unclear || (rank == best_rank && rank < 3);
        if (rank > best_rank)
            best = &variable->entry;
        best_rank = MAX(best_rank, rank);
    }
    return is_unclear ? NULL : best;
}

void list_near_variables(struct subject *subject, const char *name, GPtrArray *names)
{
    index_names(subject);
    FOR_EACH_VALUE (GSList, all, subject->variables) {
        const char *each = dwarf_diename(&((struct variable *)all->data)->entry);
        if (strcmp(each, name) != 0 &&
            pp_edit_distance(pp_span_of(name), pp_span_of(each)) <= 1 + strlen(name) / 4)
            g_ptr_array_add(names, (void *)each);
    }
}
