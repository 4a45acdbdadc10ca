/* SPDX-License-Identifier: MIT */
/* The calling convention tells where the parameters are, unless the compiler was free to change it.
 * The debug information tells too, but for unoptimised code only after the prologue. */
#include "signature.h"

#include <dwarf.h>
#include <string.h>

enum { WORD = 8, MAX_DEPTH = 16 };
/* Of eight bytes; the greater holds for a mixture. */
enum word_class { EMPTY, VECTOR, INTEGER };
/* Of a whole value; likewise. */
enum passing { IN_REGISTERS, ON_STACK, BY_ADDRESS, UNKNOWN };

struct convention {
    bool is_arm64;
    unsigned integers;
    unsigned vectors;
    uint64_t stack;
    bool is_lost; /* after a parameter whose passing is unknown */
    bool takes_structures;
};

/* A class that has its own destructor or copying is passed by its address. */
static bool has_own_copying(Dwarf_Die *type, Dwarf_Die *method)
{
    const char *name = dwarf_diename(method);
    const char *own = dwarf_diename(type);
    if (number_of(method, DW_AT_virtuality, 0))
        return true;
    if (!name || !own || has_flag(method, DW_AT_artificial) || has_flag(method, DW_AT_deleted) ||
        number_of(method, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
        return false;
    Dwarf_Die child;
    if (name[0] == '~' || strlen(name) != strcspn(own, "<") || !g_str_has_prefix(own, name) ||
        dwarf_child(method, &child) != 0 || dwarf_siblingof(&child, &child) != 0)
        return name[0] == '~';
    Dwarf_Die first = type_of(&child);
    Dwarf_Die referred = type_of(&first);
    return is_reference(&first) && referred.addr == type->addr;
}

static enum passing classify_number(Dwarf_Die *type, uint64_t offset, enum word_class classes[2])
{
    uint64_t size = size_of(type);
    uint64_t encoding = tag_of(type) == DW_TAG_base_type ? number_of(type, DW_AT_encoding, 0) : 0;
    bool is_real = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
    if (encoding == DW_ATE_float && size > WORD)
        return g_strcmp0(dwarf_diename(type), "long double") == 0 ? ON_STACK : UNKNOWN;
    if (!size || size > 2 * WORD || (size <= WORD && !is_real && offset % size))
        return UNKNOWN;
    for (uint64_t i = offset / WORD; i < 2 && i * WORD < offset + size; i++)
        classes[i] = MAX(classes[i], is_real ? VECTOR : INTEGER);
    return IN_REGISTERS;
}

static enum passing classify(Dwarf_Die *type, uint64_t offset, enum word_class classes[2],
                             unsigned depth)
{
    /* clang leaves its definition to the C++ library. */
    if (is_named(type, "basic_string<"))
        return BY_ADDRESS;
    if (depth > MAX_DEPTH || !type->addr || dwarf_hasattr(type, DW_AT_declaration) ||
        has_flag(type, DW_AT_GNU_vector))
        return UNKNOWN;
    enum passing passing = IN_REGISTERS;
    if (tag_of(type) == DW_TAG_array_type) {
        Dwarf_Die element = type_of(type);
        uint64_t step = MAX(size_of(&element), 1);
        for (uint64_t at = 0; at < MIN(size_of(type), 2 * WORD); at += step) {
            enum passing each = classify(&element, offset + at, classes, depth + 1);
            passing = MAX(passing, each);
        }
        return passing;
    }
    if (!is_structure(type))
        return classify_number(type, offset, classes);
    uint64_t stated = number_of(type, DW_AT_calling_convention, 0);
    if (stated == DW_CC_pass_by_reference)
        return BY_ADDRESS;
    Dwarf_Die child;
    for (int more = dwarf_child(type, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
        struct member member;
        enum passing each = IN_REGISTERS;
        if (dwarf_tag(&child) == DW_TAG_subprogram && !stated && has_own_copying(type, &child))
            return BY_ADDRESS;
        if (place_member(&child, &member))
            each = classify(&member.type,
                            offset + member.first_bit / 8 / (member.bits ? WORD : 1) *
                                         (member.bits ? WORD : 1),
                            classes, depth + 1);
        else if (dwarf_tag(&child) == DW_TAG_inheritance)
            each = BY_ADDRESS;
        passing = MAX(passing, each);
    }
    return passing;
}

static bool is_wide(Dwarf_Die *type, unsigned depth)
{
    if (number_of(type, DW_AT_alignment, 0) > WORD)
        return true;
    if (tag_of(type) == DW_TAG_array_type) {
        Dwarf_Die element = type_of(type);
        return depth < MAX_DEPTH && is_wide(&element, depth + 1);
    }
    if (!is_structure(type))
        return size_of(type) > WORD && number_of(type, DW_AT_encoding, 0) != DW_ATE_complex_float;
    Dwarf_Die child;
    struct member member;
    for (int more = dwarf_child(type, &child); more == 0; more = dwarf_siblingof(&child, &child))
        if (place_member(&child, &member) && depth < MAX_DEPTH && is_wide(&member.type, depth + 1))
            return true;
    return false;
}

/* One of floats alone has a register for each, and a wide one skips odd registers. */
static enum passing pass_whole_on_arm64(Dwarf_Die *type, enum word_class classes[2])
{
    if ((classes[0] != INTEGER && classes[1] != INTEGER) || is_wide(type, 0))
        return UNKNOWN;
    classes[0] = INTEGER;
    classes[1] = size_of(type) > WORD ? INTEGER : EMPTY;
    return size_of(type) > 2 * WORD ? BY_ADDRESS : IN_REGISTERS;
}

static enum passing passing_of(const struct convention *convention, Dwarf_Die *type,
                               enum word_class classes[2])
{
    classes[0] = classes[1] = EMPTY;
    /* Rust passes a slice as C would its two words. */
    if (!convention->takes_structures && kind_of(type) == PP_VALUE_NONE && !is_named(type, "&"))
        return UNKNOWN;
    enum passing passing = classify(type, 0, classes, 0);
    if (convention->is_arm64 && passing != BY_ADDRESS && kind_of(type) == PP_VALUE_NONE)
        return passing == IN_REGISTERS ? pass_whole_on_arm64(type, classes) : UNKNOWN;
    return passing == IN_REGISTERS && size_of(type) > 2 * WORD ? ON_STACK : passing;
}

static void put_on_stack(struct value *value, uint64_t offset)
{
    value->holder = IN_MEMORY;
    value->recipe = (struct pp_recipe){.source = PP_FROM_STACK, .offsets = {(int32_t)offset}};
}

/* What was taken for the value is its address. */
static void go_through(struct value *value)
{
    if (value->holder == IN_WORDS)
        value->recipe = (struct pp_recipe){.start = (uint64_t)value->words[0]};
    else
        value->recipe.loads++;
    value->holder = IN_MEMORY;
}

static void pass(struct convention *convention, struct value *value, bool by_address)
{
    enum word_class classes[2];
    enum passing passing = by_address ? BY_ADDRESS : passing_of(convention, &value->type, classes);
    convention->is_lost |= passing == UNKNOWN;
    if (convention->is_lost)
        return;
    if (passing == BY_ADDRESS)
        classes[0] = INTEGER, classes[1] = EMPTY;
    unsigned integers = convention->integers;
    unsigned vectors = convention->vectors;
    for (int i = 0; i < 2; i++)
        value->words[i] = classes[i] == INTEGER  ? integer_word(integers++)
                          : classes[i] == VECTOR ? PP_WORD_XMM0 + (int)vectors++
                                                 : -1;
    if (passing != ON_STACK && integers <= integer_words(convention->is_arm64) &&
        vectors <= VECTOR_WORDS) {
        value->holder = IN_WORDS;
        convention->integers = integers;
        convention->vectors = vectors;
    } else {
        /* There no later argument takes a register that this one left over. */
        if (convention->is_arm64 && classes[0] == INTEGER)
            convention->integers = integer_words(true);
        uint64_t alignment = passing != BY_ADDRESS && is_wide(&value->type, 0)
                                 ? MAX(number_of(&value->type, DW_AT_alignment, 0), 2 * WORD)
                                 : WORD;
        convention->stack = PP_ROUND_UP(convention->stack, alignment);
        put_on_stack(value, WORD + convention->stack);
        convention->stack +=
            passing == BY_ADDRESS ? WORD : PP_ROUND_UP(size_of(&value->type), WORD);
    }
    if (passing == BY_ADDRESS)
        go_through(value);
}

/* By its DWARF number; -1 if it holds no argument. */
static int word_of_register(bool is_arm64, uint64_t number)
{
    static const uint64_t on_x86_64[] = {5, 4, 1, 2, 8, 9};
    for (unsigned i = 0; i < integer_words(is_arm64); i++)
        if (number == (is_arm64 ? i : on_x86_64[i]))
            return integer_word(i);
    uint64_t vector = number - (is_arm64 ? 64 : 17);
    return vector < VECTOR_WORDS ? PP_WORD_XMM0 + (int)vector : -1;
}

static int word_named_by(bool is_arm64, const Dwarf_Op *op)
{
    return op->atom == DW_OP_regx ? word_of_register(is_arm64, op->number)
           : op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31
               ? word_of_register(is_arm64, op->atom - (unsigned)DW_OP_reg0)
               : -1;
}

static size_t location_at(Dwarf_Die *entry, unsigned name, uint64_t address, Dwarf_Op **ops)
{
    Dwarf_Attribute attribute;
    size_t count = 0;
    return dwarf_attr(entry, name, &attribute) &&
                   dwarf_getlocation_addr(&attribute, address, ops, &count, 1) == 1
               ? count
               : 0;
}

static void locate(bool is_arm64, Dwarf_Die *function, Dwarf_Die *parameter, uint64_t address,
                   struct value *value)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops = NULL;
    Dwarf_Op *base = NULL;
    size_t count = location_at(parameter, DW_AT_location, address, &ops);
    bool has_cfa_base = location_at(function, DW_AT_frame_base, address, &base) == 1 &&
                        base->atom == DW_OP_call_frame_cfa;
    int pointer = count == 1 && ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31
                      ? word_of_register(is_arm64, ops->atom - (unsigned)DW_OP_breg0)
                      : -1;
    bool has_halves = count >= 2 && ops[1].atom == DW_OP_piece && ops[1].number == WORD;
    if ((count == 1 || has_halves) && word_named_by(is_arm64, ops) >= 0) {
        if (value->holder == IN_WORDS && value->words[0] == word_named_by(is_arm64, ops))
            return;
        value->recipe = (struct pp_recipe){0};
        value->holder = IN_WORDS;
        value->words[0] = word_named_by(is_arm64, ops);
        value->words[1] = count == 4 ? word_named_by(is_arm64, ops + 2) : -1;
    } else if (pointer >= 0) {
        value->holder = IN_MEMORY;
        value->recipe =
            (struct pp_recipe){.start = (uint64_t)pointer, .offsets = {(int32_t)ops->number}};
    } else if (count == 1 && ops->atom == DW_OP_fbreg && has_cfa_base &&
               (int64_t)ops->number >= 0) {
        put_on_stack(value, WORD + ops->number);
    } else if (dwarf_formudata(dwarf_attr(parameter, DW_AT_const_value, &attribute),
                               &value->recipe.start) == 0) {
        value->holder = IN_CONSTANT;
        value->recipe.source = PP_FROM_CONSTANT;
    }
}

/* The parameters in the order of the source, which a specialised copy need not keep. */
static GArray *list_parameters(Dwarf_Die *function, bool *has_varargs)
{
    GArray *list = g_array_new(false, false, sizeof(Dwarf_Die));
    Dwarf_Attribute attribute;
    Dwarf_Die origin = *function;
    dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin);
    Dwarf_Die child;
    for (int more = dwarf_child(&origin, &child); more == 0;
         more = dwarf_siblingof(&child, &child)) {
        Dwarf_Die inner;
        *has_varargs |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            g_array_append_val(list, child);
        for (int in_pack = dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack
                               ? dwarf_child(&child, &inner)
                               : 1;
             in_pack == 0; in_pack = dwarf_siblingof(&inner, &inner))
            g_array_append_val(list, inner);
    }
    for (int more = dwarf_child(function, &child); more == 0;
         more = dwarf_siblingof(&child, &child)) {
        if (!dwarf_formref_die(dwarf_attr(&child, DW_AT_abstract_origin, &attribute), &origin))
            continue;
        for (guint i = 0; i < list->len; i++)
            if (g_array_index(list, Dwarf_Die, i).addr == origin.addr)
                g_array_index(list, Dwarf_Die, i) = child;
    }
    return list;
}

static bool has_suffix(const struct entry *entry, const char *suffix)
{
    FOR_EACH (const char, symbol, entry->symbols)
        if (strstr(symbol, suffix))
            return true;
    return false;
}

/* The length of the location if it is one in the function's frame, as with no optimisation. */
static size_t in_frame(Dwarf_Die *parameter)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    return dwarf_getlocation(dwarf_attr(parameter, DW_AT_location, &attribute), &ops, &count) ==
                       0 &&
                   count && ops->atom == DW_OP_fbreg
               ? count
               : 0;
}

/* It is true from the first byte, also where link-time optimisation has changed the convention. */
static bool has_location_list(Dwarf_Die *parameter)
{
    Dwarf_Attribute attribute;
    return dwarf_attr(parameter, DW_AT_location, &attribute) &&
           (dwarf_hasform(&attribute, DW_FORM_sec_offset) ||
            dwarf_hasform(&attribute, DW_FORM_loclistx));
}

/* -g1 and -gline-tables-only describe functions, but no types. */
static bool describes_types(Dwarf_Die *function, Dwarf_Die *unit)
{
    Dwarf_Die child;
    if (has_flag(function, DW_AT_prototyped) || dwarf_hasattr_integrate(function, DW_AT_type))
        return true;
    for (int more = dwarf_child(function, &child); more == 0;
         more = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            return true;
    for (int more = dwarf_child(unit, &child); more == 0; more = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_base_type || dwarf_tag(&child) == DW_TAG_imported_unit)
            return true;
    return false;
}

static bool is_fortran(int language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static struct value read_result(Dwarf_Die *function, struct convention *convention)
{
    struct value result = {.type = type_of(function)};
    enum word_class classes[2];
    enum pp_value_kind kind = kind_of(&result.type);
    if (kind != PP_VALUE_NONE) {
        result.holder = IN_WORDS;
        result.words[0] = kind == PP_VALUE_FLOAT ? PP_WORD_XMM0 : PP_WORD_RAX;
    } else if (result.type.addr && !convention->is_arm64) {
        enum passing passing = passing_of(convention, &result.type, classes);
        /* The caller says where to put it; but a long double comes back in a register. */
        convention->integers +=
            passing == BY_ADDRESS || (passing == ON_STACK && size_of(&result.type) > 2 * WORD);
        convention->is_lost |= passing == UNKNOWN;
    }
    return result;
}

struct signature signature_read(struct subject *subject, const struct entry *entry)
{
    struct signature signature = {.parameters = g_array_new(false, false, sizeof(struct value))};
    Dwarf_Die function;
    Dwarf_Die unit;
    uint64_t address = entry->address;
    if (entry->is_chooser || !binary_describe(subject->binary, &address, &function) ||
        !dwarf_diecu(&function, &unit, NULL, NULL) ||
        dwarf_srclang(&unit) == DW_LANG_Mips_Assembler || !describes_types(&function, &unit))
        return signature;
    signature.function = function;
    int language = dwarf_srclang(&unit);
    g_autoptr(GArray) list = list_parameters(&function, &signature.has_varargs);
    bool is_unoptimised = true;
    for (guint i = 0; i < list->len; i++)
        is_unoptimised &= in_frame(&g_array_index(list, Dwarf_Die, i)) > 0;
    bool is_c = language != DW_LANG_Rust && !is_fortran(language);
    bool is_copy = has_suffix(entry, ".isra") || has_suffix(entry, ".constprop") ||
                   has_suffix(entry, ".part") ||
                   number_of(&function, DW_AT_calling_convention, 0) > DW_CC_program;
    struct convention convention = {
        .is_arm64 = subject->is_arm64,
        .is_lost = is_copy || !(is_unoptimised || (is_c && has_flag(&function, DW_AT_external))),
        .takes_structures = is_c};
    signature.result = read_result(&function, &convention);
    /* A copy may have lost a result that no caller uses. */
    if (is_copy)
        signature.result.holder = NOWHERE;
    for (guint i = 0; i < list->len; i++) {
        Dwarf_Die *parameter = &g_array_index(list, Dwarf_Die, i);
        struct value value = {.name = dwarf_diename(parameter), .type = type_of(parameter)};
        /* A constructor's source has parameters that the code of its variants lacks. */
        if (g_strcmp0(value.name, "__in_chrg") == 0 || g_strcmp0(value.name, "__vtt_parm") == 0)
            if (!dwarf_hasattr(parameter, DW_AT_location))
                continue;
        pass(&convention, &value, is_fortran(language) && in_frame(parameter) > 1);
        if (value.holder == NOWHERE || has_location_list(parameter))
            locate(subject->is_arm64, &function, parameter, address, &value);
        g_array_append_val(signature.parameters, value);
    }
    return signature;
}
