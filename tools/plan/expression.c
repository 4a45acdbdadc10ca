/* SPDX-License-Identifier: MIT */
#include "expression.h"

#include <string.h>

#include "format/format.h"

static const struct stated_type types[] = {
    {"i8", PP_VALUE_SIGNED, 8},     {"i16", PP_VALUE_SIGNED, 16},   {"i32", PP_VALUE_SIGNED, 32},
    {"i64", PP_VALUE_SIGNED, 64},   {"u8", PP_VALUE_UNSIGNED, 8},   {"u16", PP_VALUE_UNSIGNED, 16},
    {"u32", PP_VALUE_UNSIGNED, 32}, {"u64", PP_VALUE_UNSIGNED, 64}, {"f32", PP_VALUE_FLOAT, 32},
    {"f64", PP_VALUE_FLOAT, 64},    {"ptr", PP_VALUE_UNSIGNED, 64}, {"str", PP_VALUE_STRING, 64},
};

static bool take(const char **rest, const char *mark)
{
    while (g_ascii_isspace(**rest))
        ++*rest;
    bool is_there = g_str_has_prefix(*rest, mark);
    *rest += is_there ? strlen(mark) : 0;
    return is_there;
}

static char *take_name(const char **rest)
{
    take(rest, "");
    const char *start = *rest;
    while (g_ascii_isalnum(**rest) || **rest == '_' || **rest == '$' || **rest & 0x80 ||
           g_str_has_prefix(*rest, "::"))
        *rest += **rest == ':' ? 2 : 1;
    return *rest > start ? g_strndup(start, (size_t)(*rest - start)) : NULL;
}

static bool parse_number(const char *text, uint64_t *number)
{
    bool is_hex = text && g_ascii_strncasecmp(text, "0x", 2) == 0;
    return text && g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, 0,
                                              INT32_MAX, number, NULL);
}

static bool take_steps(const char **rest, GArray *steps, GError **error)
{
    for (;;) {
        struct step step = {0};
        bool is_arrow = take(rest, "->");
        if (is_arrow || take(rest, ".") || take(rest, "%")) {
            if (!(step.member = take_name(rest)))
                return REFUSE(error, "a member's name is missing");
            if (is_arrow && parse_number(step.member, &step.number))
                step.kind = STEP_OFFSET;
        } else if (take(rest, "[")) {
            g_autofree char *index = take_name(rest);
            step.kind = STEP_INDEX;
            if (!parse_number(index, &step.number) || !take(rest, "]"))
                return REFUSE(error, "an index must be a number, as in [2]");
        } else {
            return true;
        }
        g_array_append_val(steps, step);
    }
}

static bool take_type(const char **rest, struct tag_expression *tag, GError **error)
{
    g_autofree char *name = take_name(rest);
    g_autoptr(GString) valid = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (name && g_ascii_strcasecmp(name, types[i].name) == 0)
            tag->type = &types[i];
        g_string_append_printf(valid, "%s%s", i ? ", " : "", types[i].name);
    }
    return tag->type || REFUSE(error, "the type is unknown; valid types: %s", valid->str);
}

static bool parse(struct tag_expression *tag, GError **error)
{
    const char *equals = strchr(tag->text, '=');
    const char *rest = equals ? equals + 1 : tag->text;
    unsigned stars = 0;
    while (take(&rest, "*"))
        stars++;
    if (!(tag->name = take_name(&rest)))
        return REFUSE(error, "it needs a name, as in request->path or n=arg2:i32");
    if (!take_steps(&rest, tag->steps, error))
        return false;
    while (stars--)
        g_array_append_vals(tag->steps, &(struct step){.kind = STEP_INDEX}, 1);
    tag->key = g_strstrip(g_strndup(tag->text, (size_t)((equals ? equals : rest) - tag->text)));
    if (take(&rest, ":") && !take_type(&rest, tag, error))
        return false;
    take(&rest, "");
    if (*rest)
        return REFUSE(error,
                      "\"%s\" is not understood; a name may be followed by ->MEMBER, .MEMBER, "
                      "[N] and :TYPE",
                      rest);
    if (!*tag->key || strlen(tag->key) > PP_TAG_MAX_LENGTH)
        return REFUSE(error, "its key must have 1 to %d bytes", PP_TAG_MAX_LENGTH);
    return true;
}

struct tag_expression *tag_expression_parse(const char *text, GError **error)
{
    struct tag_expression tag = {.text = g_strstrip(g_strdup(text)),
                                 .steps = g_array_new(false, false, sizeof(struct step))};
    if (parse(&tag, error))
        return g_memdup2(&tag, sizeof(tag));
    g_free(tag.text);
    g_free(tag.key);
    g_free(tag.name);
    g_array_unref(tag.steps);
    return NULL;
}
