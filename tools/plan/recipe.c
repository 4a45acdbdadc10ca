/* SPDX-License-Identifier: MIT */
#include "recipe.h"

#include <dwarf.h>
#include <string.h>

#include "tools/report/util/intern.h"

enum { WORD = 8, WORD_BITS = 64, LISTED_NAMES = 40 };

uint32_t annex_add(struct annex *annex, const void *bytes, size_t size)
{
    static const uint8_t padding[WORD];
    uint32_t offset = annex->base + annex->bytes->len;
    g_byte_array_append(annex->bytes, bytes, (guint)size);
    g_byte_array_append(annex->bytes, padding, (guint)(PP_ROUND_UP(size, WORD) - size));
    return offset;
}

uint32_t annex_add_text(struct annex *annex, const char *text)
{
    return annex_add(annex, text, strlen(text) + 1);
}

static void add_enumerators(struct annex *annex, Dwarf_Die *type, struct pp_recipe *recipe)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct pp_enumerator));
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(annex->enumerations, type->addr));
    Dwarf_Die child;
    for (int more = dwarf_child(type, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
        const char *name = dwarf_diename(&child);
        if (dwarf_tag(&child) != DW_TAG_enumerator || !name)
            continue;
        struct pp_enumerator each = {number_of(&child, DW_AT_const_value, 0),
                                     known ? 0 : annex_add_text(annex, name)};
        g_array_append_val(list, each);
    }
    recipe->enumerator_count = list->len;
    recipe->enumerators =
        known ? known : annex_add(annex, list->data, list->len * sizeof(struct pp_enumerator));
    g_hash_table_insert(annex->enumerations, type->addr, GUINT_TO_POINTER(recipe->enumerators));
}

const char *list_some(const GPtrArray *names, guint most)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, most); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > most)
        g_string_append_printf(text, " and %u more", names->len - most);
    return intern(names->len ? text->str : "none");
}

/* Makes `recipe` give the word that holds the value's first `bits`. */
static bool load(struct value *value, uint64_t bits, GError **error)
{
    struct pp_recipe *recipe = &value->recipe;
    uint64_t first = value->first_bit;
    if (value->holder == IN_MEMORY) {
        int64_t offset = recipe->offsets[recipe->loads] + (int64_t)(first / 8);
        if (recipe->loads == PP_MAX_LOADS || offset > INT32_MAX)
            return REFUSE(error, "it passes the limit of %d pointers, or of 2 GiB", PP_MAX_LOADS);
        recipe->offsets[recipe->loads++] = (int32_t)offset;
        first %= 8;
    } else if (value->holder == IN_WORDS && first / WORD_BITS < 2 &&
               value->words[first / WORD_BITS] >= 0) {
        *recipe = (struct pp_recipe){.start = (uint64_t)value->words[first / WORD_BITS]};
        first %= WORD_BITS;
    } else if (value->holder != IN_CONSTANT) {
        return REFUSE(error, "%s is optimised out at the function's entry", value->name);
    }
    recipe->first_bit = (uint8_t)first;
    recipe->bits = (uint8_t)bits;
    return first + bits <= WORD_BITS || REFUSE(error, "%s lies across two words", value->name);
}

static bool dereference(struct value *value, GError **error)
{
    if (!load(value, WORD_BITS, error))
        return false;
    value->holder = IN_MEMORY;
    value->type = type_of(&value->type);
    value->first_bit = value->bits = 0;
    return true;
}

static bool pass_reference(struct value *value, GError **error)
{
    return !is_reference(&value->type) || dereference(value, error);
}

static void enter_member(struct value *value, const struct member *member, const char *name)
{
    value->name = name;
    value->type = member->type;
    value->first_bit += member->first_bit;
    value->bits = member->bits;
}

/* Down the first members of a smart pointer or a string, to the pointer that it wraps. */
static bool find_pointer(struct subject *subject, Dwarf_Die type, struct member *found,
                         unsigned depth)
{
    type = complete_type(subject, type);
    Dwarf_Die child;
    for (int more = is_structure(&type) && depth < 16 ? dwarf_child(&type, &child) : 1; more == 0;
         more = dwarf_siblingof(&child, &child)) {
        struct member member;
        if (!place_member(&child, &member))
            continue;
        *found = (struct member){member.type, 0, 0};
        if (tag_of(&member.type) == DW_TAG_pointer_type ||
            find_pointer(subject, member.type, found, depth + 1)) {
            found->first_bit += member.first_bit;
            return true;
        }
    }
    return false;
}

static bool take_member(struct subject *subject, struct value *value, const char *name,
                        GError **error)
{
    struct member member;
    if ((is_named(&value->type, "unique_ptr<") || is_named(&value->type, "shared_ptr<")) &&
        !find_member(subject, value->type, name, &member, NULL) &&
        find_pointer(subject, value->type, &member, 0))
        enter_member(value, &member, value->name);
    if (tag_of(&value->type) == DW_TAG_pointer_type && !dereference(value, error))
        return false;
    if (!is_structure(&value->type))
        return REFUSE(error, "%s has no members", value->name);
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    if (!find_member(subject, value->type, name, &member, seen))
        return seen->len ? REFUSE(error, "%s has no member %s; it has %s", value->name, name,
                                  list_some(seen, LISTED_NAMES))
                         : REFUSE(error, "the debug information has no members of %s", value->name);
    enter_member(value, &member, name);
    return true;
}

static bool take_step(struct subject *subject, struct value *value, const struct step *step,
                      GError **error)
{
    if (!pass_reference(value, error))
        return false;
    if (step->kind == STEP_MEMBER)
        return take_member(subject, value, step->member, error);
    if (step->kind == STEP_OFFSET) {
        if (!dereference(value, error))
            return false;
        value->type = (Dwarf_Die){0};
        value->first_bit = step->number * 8;
        return true;
    }
    Dwarf_Die child;
    bool is_array = tag_of(&value->type) == DW_TAG_array_type;
    if (is_array && dwarf_child(&value->type, &child) == 0 && dwarf_siblingof(&child, &child) == 0)
        return REFUSE(error, "%s has several dimensions, which --tag does not follow", value->name);
    if (is_array)
        value->type = type_of(&value->type);
    else if (tag_of(&value->type) != DW_TAG_pointer_type)
        return REFUSE(error, "%s is no pointer or array of a known type", value->name);
    else if (!dereference(value, error))
        return false;
    value->type = complete_type(subject, value->type);
    value->first_bit += step->number * size_of(&value->type) * 8;
    return !step->number || size_of(&value->type) ||
           REFUSE(error, "the elements of %s have no known size", value->name);
}

static bool finish_string(struct value *value, GError **error)
{
    struct pp_recipe *recipe = &value->recipe;
    bool is_array = tag_of(&value->type) == DW_TAG_array_type;
    if (is_array && value->holder != IN_MEMORY)
        return REFUSE(error, "%s is passed in a register, where no string is read", value->name);
    if (is_array)
        recipe->most_bytes = (uint32_t)MIN(size_of(&value->type), UINT32_MAX);
    else if (!dereference(value, error))
        return false;
    int64_t offset = recipe->offsets[recipe->loads] + (int64_t)(value->first_bit / 8);
    recipe->offsets[recipe->loads] = (int32_t)offset;
    recipe->kind = PP_VALUE_STRING;
    return offset <= INT32_MAX || REFUSE(error, "it passes the limit of 2 GiB");
}

static bool finish_number(struct value *value, enum pp_value_kind kind, uint64_t bits,
                          struct annex *annex, GError **error)
{
    struct pp_recipe *recipe = &value->recipe;
    if (!load(value, bits, error))
        return false;
    recipe->kind = (uint8_t)kind;
    if (annex && tag_of(&value->type) == DW_TAG_enumeration_type)
        add_enumerators(annex, &value->type, recipe);
    /* An argument on the stack is a word like any other. */
    uint64_t first = (uint64_t)recipe->offsets[0] * 8 + recipe->first_bit;
    if (recipe->source == PP_FROM_STACK && recipe->loads == 1 &&
        first % WORD_BITS + bits <= WORD_BITS) {
        recipe->source = PP_FROM_WORD;
        recipe->start = PP_WORD_STACK + first / WORD_BITS;
        recipe->first_bit = first % WORD_BITS;
        recipe->loads = 0;
    }
    return true;
}

static uint64_t bits_of(struct value *value)
{
    return value->bits             ? value->bits
           : size_of(&value->type) ? size_of(&value->type) * 8
                                   : WORD_BITS;
}

static bool finish_as_stated(struct value *value, const struct stated_type *type, GError **error)
{
    enum pp_value_kind declared = kind_of(&value->type);
    bool is_real = type->kind == PP_VALUE_FLOAT;
    if (declared != PP_VALUE_NONE &&
        (is_real != (declared == PP_VALUE_FLOAT) ||
         (is_real ? type->bits != bits_of(value)
                  : type->kind == PP_VALUE_STRING && bits_of(value) != WORD_BITS)))
        return REFUSE(error, "%s is declared as a type that is no %s; leave :%s out", value->name,
                      type->name, type->name);
    if (type->kind == PP_VALUE_STRING)
        return finish_string(value, error);
    /* The bits beyond a narrower one's are not its own. */
    bool is_narrower = declared != PP_VALUE_NONE && bits_of(value) < type->bits;
    return finish_number(value, is_narrower ? declared : type->kind,
                         is_narrower ? bits_of(value) : type->bits, NULL, error);
}

/* Makes `value` the pointer of a std::string_view, or of Rust's &str or String. */
static bool split_counted_string(struct subject *subject, struct value *value, struct value *length)
{
    static const char *const names[] = {"_M_len", "__size", "__size_", "length", "len"};
    struct value whole = *value;
    struct member pointer;
    struct member member;
    if (is_named(&whole.type, "String") && find_member(subject, whole.type, "vec", &member, NULL))
        enter_member(&whole, &member, whole.name);
    else if (!is_named(&whole.type, "basic_string_view<char,") && !is_named(&whole.type, "&str"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (find_member(subject, whole.type, names[i], &member, NULL) &&
            find_pointer(subject, whole.type, &pointer, 0)) {
            *value = *length = whole;
            enter_member(value, &pointer, whole.name);
            enter_member(length, &member, whole.name);
            return true;
        }
    }
    return false;
}

static bool finish(struct subject *subject, struct value *value, const struct stated_type *stated,
                   struct annex *annex, GError **error)
{
    struct member member;
    /* libstdc++'s, which points at its text even when that lies inside it. */
    if (is_named(&value->type, "basic_string<char,") &&
        (dwarf_hasattr(&value->type, DW_AT_declaration) ||
         find_member(subject, value->type, "_M_dataplus", &member, NULL)) &&
        (!stated || stated->kind == PP_VALUE_STRING))
        return finish_string(value, error);
    if (stated)
        return finish_as_stated(value, stated, error);
    int tag = tag_of(&value->type);
    Dwarf_Die element = type_of(&value->type);
    if ((tag == DW_TAG_pointer_type || tag == DW_TAG_array_type) && is_character(&element))
        return finish_string(value, error);
    enum pp_value_kind kind = kind_of(&value->type);
    if (kind != PP_VALUE_NONE)
        return finish_number(value, kind, bits_of(value), annex, error);
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    find_member(subject, value->type, "", &member, seen);
    if (seen->len)
        return REFUSE(error, "%s is a structure; name one of its members: %s", value->name,
                      list_some(seen, LISTED_NAMES));
    return value->type.addr
               ? REFUSE(error, "%s is no integer, enum, float or string of up to 64 bits",
                        value->name)
               : REFUSE(error, "the type of %s is not known; give one, as in :i32 or :str",
                        value->name);
}

static bool start_at_variable(struct subject *subject, Dwarf_Die *variable, struct value *value,
                              GError **error)
{
    Dwarf_Attribute attribute;
    Dwarf_Attribute indexed;
    Dwarf_Op *ops;
    size_t count = 0;
    uint64_t address = 0;
    if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &attribute), &ops, &count) != 0)
        count = 0;
    if (count == 1 && ops->atom == DW_OP_addr)
        address = ops->number;
    else if (count == 1 && (ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index) &&
             dwarf_getlocation_attr(&attribute, ops, &indexed) == 0)
        dwarf_formaddr(&indexed, &address);
    if (!address)
        return REFUSE(error, "%s has no fixed address: it is thread-local, or optimised out",
                      value->name);
    uint64_t slot = subject_variable_slot(subject, address);
    value->type = type_of(variable);
    value->holder = IN_MEMORY;
    value->recipe = (struct pp_recipe){
        .source = PP_FROM_FILE, .start = slot ? slot : address, .loads = slot != 0};
    return true;
}

/* With no declaration to go by, each kind of register is counted by itself. */
static void start_at_register(const struct subject *subject, uint64_t number, bool is_real,
                              struct value *value)
{
    uint64_t registers = is_real ? VECTOR_WORDS : integer_words(subject->is_arm64);
    value->holder = IN_WORDS;
    value->words[0] = (int)(number >= registers ? PP_WORD_STACK + 1 + number - registers
                            : is_real           ? PP_WORD_XMM0 + number
                                                : (uint64_t)integer_word((unsigned)number));
    value->words[1] = -1;
}

static bool start(struct subject *subject, struct signature *signature,
                  const struct tag_expression *tag, struct value *value, GError **error)
{
    enum { LAST_ARGUMENT = 15 };
    const struct value *parameters = (const void *)signature->parameters->data;
    guint count = signature->parameters->len;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    uint64_t number = UINT64_MAX;
    if (g_str_has_prefix(tag->name, "arg"))
        g_ascii_string_to_unsigned(tag->name + 3, 10, 0, LAST_ARGUMENT, &number, NULL);
    for (guint i = 0; i < count; i++) {
        if (g_strcmp0(parameters[i].name, tag->name) == 0)
            number = i;
        if (parameters[i].name)
            g_ptr_array_add(names, (void *)parameters[i].name);
    }
    *value = number < count ? parameters[number] : (struct value){0};
    value->name = tag->name;
    if (number < count)
        return true;
    if (number != UINT64_MAX && (!signature->function.addr || signature->has_varargs)) {
        start_at_register(subject, number,
                          !tag->steps->len && tag->type && tag->type->kind == PP_VALUE_FLOAT,
                          value);
        return true;
    }
    struct member member;
    Dwarf_Die own = count ? parameters[0].type : (Dwarf_Die){0};
    if (count && g_strcmp0(parameters[0].name, "this") == 0 &&
        find_member(subject, type_of(&own), tag->name, &member, names)) {
        *value = parameters[0];
        return take_member(subject, value, tag->name, error);
    }
    Dwarf_Die *variable = find_variable(subject, &signature->function, tag->name);
    if (variable)
        return start_at_variable(subject, variable, value, error);
    if (!signature->function.addr)
        return REFUSE(error, "it has no debug information, so only arguments by number will do, as "
                             "in KEY=arg0:i32 or KEY=arg1:str");
    list_near_variables(subject, tag->name, names);
    return REFUSE(error, "%s is no parameter of it, and no global of %s; these would do: %s",
                  tag->name, subject->name, list_some(names, LISTED_NAMES));
}

bool recipe_for_tag(struct subject *subject, struct signature *signature,
                    const struct tag_expression *tag, struct annex *annex, GArray *recipes,
                    GError **error)
{
    struct value value;
    if (!start(subject, signature, tag, &value, error)) {
        (*error)->code = UNKNOWN_NAME;
        return false;
    }
    for (guint i = 0; i < tag->steps->len; i++)
        if (!take_step(subject, &value, &g_array_index(tag->steps, struct step, i), error))
            return false;
    if (!pass_reference(&value, error))
        return false;
    struct value length;
    if ((!tag->type || tag->type->kind == PP_VALUE_STRING) &&
        split_counted_string(subject, &value, &length)) {
        if (!finish_number(&length, PP_VALUE_LENGTH, WORD_BITS, NULL, error) ||
            !finish_string(&value, error))
            return false;
        g_array_append_val(recipes, length.recipe);
    } else if (!finish(subject, &value, tag->type, annex, error)) {
        return false;
    }
    value.recipe.key = annex_add_text(annex, tag->key);
    g_array_append_val(recipes, value.recipe);
    return true;
}

void default_recipes(const struct signature *signature, struct annex *annex,
                     struct pp_recipe defaults[PP_ARGUMENT_TAGS + 1])
{
    for (guint i = 0; i <= PP_RESULT_TAG; i++) {
        struct value value = i == PP_RESULT_TAG ? signature->result
                             : i < signature->parameters->len
                                 ? g_array_index(signature->parameters, struct value, i)
                                 : (struct value){0};
        enum pp_value_kind kind = kind_of(&value.type);
        value.name = "";
        /* None follows a pointer, which would cost each call a system call. */
        bool is_at_hand = kind != PP_VALUE_NONE &&
                          finish_number(&value, kind, bits_of(&value), annex, NULL) &&
                          !value.recipe.loads &&
                          (value.holder == IN_CONSTANT || value.recipe.start <= UINT16_MAX);
        defaults[i] = !signature->function.addr ? pp_register_recipe(i)
                      : is_at_hand              ? value.recipe
                                                : (struct pp_recipe){0};
    }
}
