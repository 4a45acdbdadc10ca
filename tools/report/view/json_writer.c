/* SPDX-License-Identifier: MIT */
#include "json_writer.h"

#include <math.h>
#include <string.h>

void put(json_object *object, const char *key, json_object *value)
{
    if (value)
        json_object_object_add(object, key, value);
}

json_object *json_of_text(const char *raw)
{
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    return json_object_new_string(valid);
}

void put_text(json_object *object, const char *key, const char *raw)
{
    if (raw && raw[0])
        put(object, key, json_of_text(raw));
}

void put_real(json_object *object, const char *key, double value)
{
    if (isfinite(value))
        put(object, key, json_object_new_double(value));
}

void put_count(json_object *object, const char *key, uint64_t value)
{
    put(object, key, json_object_new_uint64(value));
}

void put_rank(json_object *object, int64_t rank)
{
    if (rank >= 0)
        put_count(object, "rank", (uint64_t)rank);
}

void put_flag(json_object *object, const char *key, bool value)
{
    put(object, key, json_object_new_boolean(value));
}

json_object *put_array(json_object *object, const char *key)
{
    json_object *array = json_object_new_array();
    put(object, key, array);
    return array;
}

json_object *put_object(json_object *object, const char *key)
{
    json_object *inner = json_object_new_object();
    put(object, key, inner);
    return inner;
}

json_object *append_object(json_object *array)
{
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

json_object *json_of_texts(const GPtrArray *texts)
{
    json_object *array = json_object_new_array();
    FOR_EACH (const char, text, texts)
        json_object_array_add(array, json_of_text(text));
    return array;
}

static json_object *json_of_tag(const struct tag *tag)
{
    if (tag->type == PP_TAG_STRING)
        return json_of_text(tag->string);
    if (tag->type == PP_TAG_INT)
        return json_object_new_int64(tag->integer);
    if (isfinite(tag->real))
        return json_object_new_double(tag->real);
    /* JSON has no such numbers. */
    return json_of_text(isnan(tag->real) ? "nan" : tag->real > 0 ? "inf" : "-inf");
}

json_object *json_of_tags(struct tags tags)
{
    json_object *object = json_object_new_object();
    for (struct tag tag; tags_next(&tags, &tag);) {
        g_autofree char *key = g_utf8_make_valid(tag.key, -1);
        put(object, key, json_of_tag(&tag));
    }
    return object;
}

json_object *json_of_frame(const struct frame *frame)
{
    json_object *object = json_object_new_object();
    put_text(object, "function", frame->function);
    put_text(object, "file", frame->file);
    if (frame->line)
        put_count(object, "line", frame->line);
    return object;
}

json_object *json_of_stack(const struct stack *stack)
{
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < stack->count; i++)
        json_object_array_add(array, json_of_frame(&stack->frames[i]));
    return array;
}

void put_line_to_change(json_object *object, const struct blame *blame)
{
    if (blame_culprit(blame, 0)->is_own)
        put(object, "line", json_of_frame(&blame->frames->frames[blame->line_index]));
}

json_object *json_of_explanation(const struct explanation *explanation)
{
    static const char *const changes[] = {
        [CHANGE_NEW] = "new", [CHANGE_MORE_CALLS] = "more_calls", [CHANGE_DEARER] = "dearer"};
    if (!explanation || explanation->change == CHANGE_NONE)
        return NULL;
    json_object *object = json_object_new_object();
    json_object *path = put_array(object, "path");
    FOR_EACH (const struct contrast, step, explanation->path)
        json_object_array_add(path, json_of_text(step->function));
    put_real(object, "share", explanation->share);
    put_text(object, "change", changes[explanation->change]);
    put_text(object, "function", explanation->changed->function);
    if (explanation->first_call)
        put_flag(object, "first_call", true);
    if (explanation->blame) {
        put(object, "frames", json_of_stack(explanation->blame->frames));
        put_line_to_change(object, explanation->blame);
        put_real(object, "line_share", blame_culprit(explanation->blame, 0)->share);
    }
    return object;
}

static const char *json_text(json_object *object)
{
    return json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
}

void print_json(FILE *out, json_object *object)
{
    fputs(json_text(object), out);
    fputc('\n', out);
    json_object_put(object);
}

void json_append_string(GString *json, const char *safe)
{
    if (!strpbrk(safe, "\"\\")) {
        g_string_append_c(g_string_append(g_string_append_c(json, '"'), safe), '"');
        return;
    }
    json_object *string = json_object_new_string(safe);
    g_string_append(json, json_text(string));
    json_object_put(string);
}

GString *json_append_key(GString *json, const char *safe)
{
    json_append_string(g_string_append_c(json, ','), safe);
    return g_string_append_c(json, ':');
}

/* Several times faster than printf, which would take most of a long log's time. */
void json_append_digits(GString *json, uint64_t value, int least_digits)
{
    if (value >= 10 || least_digits > 1)
        json_append_digits(json, value / 10, least_digits - 1);
    g_string_append_c(json, (char)('0' + value % 10));
}
