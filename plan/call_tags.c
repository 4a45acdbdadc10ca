/* SPDX-License-Identifier: MIT */
#include "call_tags.h"

#include "base/message.h"

enum { PAGE = 4096 };
#define UNREADABLE (UINT64_MAX - 1)

static double real_of(uint64_t bits, unsigned width)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {bits};
    return width == 32 ? (double)value.narrow : value.wide;
}

static void tag_number(struct pp_recorder *recorder, const char *key, const struct pp_plan *plan,
                       const struct pp_recipe *recipe, uint64_t word)
{
    uint64_t mask = ~(uint64_t)0 >> (64 - recipe->bits);
    uint64_t value = word >> recipe->first_bit & mask;
    for (uint32_t i = 0; i < recipe->enumerator_count; i++) {
        const struct pp_enumerator *list = pp_plan_at(plan, recipe->enumerators);
        if ((list[i].value & mask) == value) {
            pp_recorder_tag(recorder, key, PP_TAG_STRING, pp_plan_at(plan, list[i].name));
            return;
        }
    }
    if (recipe->kind == PP_VALUE_SIGNED && value >> (recipe->bits - 1))
        value |= ~mask;
    if (recipe->kind == PP_VALUE_FLOAT) {
        pp_recorder_tag(recorder, key, PP_TAG_DOUBLE, &(double){real_of(value, recipe->bits)});
    } else if (recipe->kind == PP_VALUE_REGISTER && value >> 24 == 0xff) {
        /* A register does not say how wide its value is, and a small negative int looks so. */
        char both[32];
        pp_format(both, sizeof(both), "-%llu or %llu", (1ULL << 32) - value,
                  (unsigned long long)value);
        pp_recorder_tag(recorder, key, PP_TAG_STRING, both);
    } else if (recipe->kind == PP_VALUE_UNSIGNED && value > INT64_MAX) {
        /* A tag's integer has a sign. */
        char digits[24];
        pp_format(digits, sizeof(digits), "%llu", (unsigned long long)value);
        pp_recorder_tag(recorder, key, PP_TAG_STRING, digits);
    } else {
        pp_recorder_tag(recorder, key, PP_TAG_INT, &value);
    }
}

/* For a string, stops at the page that holds its end. */
static bool read_pages(const struct pp_call_state *call, uint64_t address, char *into, size_t size,
                       bool is_string)
{
    for (size_t done = 0; done < size;) {
        size_t part = PP_MIN(size - done, (size_t)(PAGE - (address + done) % PAGE));
        if (!call->read(address + done, into + done, part))
            return false;
        if (is_string && pp_length(into + done, part) < part)
            break;
        done += part;
    }
    return true;
}

static uint64_t offset_by(uint64_t address, int32_t offset)
{
    return address + (uint64_t)(int64_t)offset;
}

/* `length` passes from one recipe to the next. */
static void follow(struct pp_recorder *recorder, const struct pp_plan *plan,
                   const struct pp_recipe *recipe, const struct pp_call_state *call,
                   uint64_t *length)
{
    uint64_t most = recipe->most_bytes ? recipe->most_bytes : *length;
    *length = recipe->kind == PP_VALUE_LENGTH ? UNREADABLE : UINT64_MAX;
    if (most == UNREADABLE)
        return;
    uint64_t value = recipe->source == PP_FROM_WORD    ? call->word(call, recipe->start)
                     : recipe->source == PP_FROM_STACK ? call->sp
                     : recipe->source == PP_FROM_FILE  ? call->bias + recipe->start
                                                       : recipe->start;
    bool is_string = recipe->kind == PP_VALUE_STRING;
    for (unsigned i = 0; i < recipe->loads; i++) {
        uint64_t address = offset_by(value, recipe->offsets[i]);
        size_t size = is_string || i + 1 < recipe->loads
                          ? sizeof(value)
                          : ((size_t)recipe->first_bit + recipe->bits + 7) / 8;
        value = 0;
        /* The stack and the file's own variables are surely there. */
        if (i == 0 && (recipe->source == PP_FROM_STACK || recipe->source == PP_FROM_FILE))
            __builtin_memcpy(&value, (const void *)(uintptr_t)address, size);
        else if (!read_pages(call, address, (char *)&value, size, false))
            return;
    }
    if (recipe->kind == PP_VALUE_LENGTH) {
        *length = value;
        return;
    }
    const char *key = pp_plan_at(plan, recipe->key);
    if (!is_string) {
        tag_number(recorder, key, plan, recipe, value);
        return;
    }
    /* A byte more than fits, so that a cut is counted. */
    char text[PP_TAG_MAX_LENGTH + 2] = "";
    if (read_pages(call, offset_by(value, recipe->offsets[recipe->loads]), text,
                   (size_t)PP_MIN(sizeof(text) - 1, most), true))
        pp_recorder_tag(recorder, key, PP_TAG_STRING, text);
}

void pp_tag_call(struct pp_recorder *recorder, const struct pp_plan *plan,
                 const struct pp_planned_function *function, const struct pp_call_state *call)
{
    const struct pp_recipe *recipes = pp_plan_at(plan, function->tags);
    uint64_t length = UINT64_MAX;
    for (uint32_t i = 0; i < function->tag_count; i++)
        follow(recorder, plan, &recipes[i], call, &length);
}

void pp_tag_default(struct pp_recorder *recorder, const struct pp_plan *plan,
                    const struct pp_recipe *recipe, unsigned which, uint64_t word)
{
    if (recipe->kind != PP_VALUE_NONE)
        tag_number(recorder, pp_default_key(which), plan, recipe,
                   recipe->source == PP_FROM_CONSTANT ? recipe->start : word);
}
