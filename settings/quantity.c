/* SPDX-License-Identifier: MIT */
#include "quantity.h"

static const char too_large[] = "the number is too large";
static const char too_fine[] = "it has more decimals than can be measured";

static const struct {
    const char *name;
    uint64_t ns;
} time_units[] = {
    {"ns", 1},      {"nsec", 1},     {"us", 1000},      {"\u00b5s", 1000}, {"\u03bcs", 1000},
    {"usec", 1000}, {"ms", 1000000}, {"msec", 1000000}, {"s", 1000000000}, {"sec", 1000000000},
};

static size_t digits_at(struct pp_span text, size_t at)
{
    size_t count = 0;
    while (at + count < text.length && pp_is_digit(text.start[at + count]))
        count++;
    return count;
}

/* Blanks include the no-break spaces that word processors put before a unit. */
static size_t space_at(struct pp_span text, size_t at)
{
    text = pp_skip(text, at);
    if (pp_has_prefix(text, "\u00a0"))
        return 2;
    if (pp_has_prefix(text, "\u202f"))
        return 3;
    return text.length && pp_is_blank(text.start[0]);
}

static size_t separator_at(struct pp_span text, size_t at)
{
    int c = at < text.length ? text.start[at] : '\0';
    return c == ',' || c == '.' || c == '_' || c == '\'' ? 1 : space_at(text, at);
}

struct number {
    struct pp_span digits; /* with their separators */
    int exponent;
    int decimals; /* that the result keeps */
};

/* Reads the e6 or E-04 at `at`, if there is one, and returns its length. */
static size_t exponent_at(struct pp_span text, size_t at, int *exponent)
{
    text = pp_skip(text, at);
    bool negative = pp_has_prefix(pp_skip(text, 1), "-");
    size_t first = negative || pp_has_prefix(pp_skip(text, 1), "+") ? 2 : 1;
    size_t end = first + digits_at(text, first);
    if (end == first || !pp_starts_with_word(text, "e"))
        return 0;
    for (size_t i = first; i < end; i++)
        *exponent = PP_MIN(*exponent * 10 + text.start[i] - '0', 99);
    if (negative)
        *exponent = -*exponent;
    return end;
}

/* Splits `text` into its leading number and the unit behind it. */
static struct number take_number(struct pp_span *text)
{
    size_t end = digits_at(*text, 0);
    for (size_t gap; (gap = separator_at(*text, end)) && digits_at(*text, end + gap);)
        end += gap + digits_at(*text, end + gap);
    struct number number = {{text->start, end}, 0, 0};
    end += exponent_at(*text, end, &number.exponent);
    *text = pp_trim(pp_skip(*text, end + space_at(*text, end)));
    return number;
}

/* Finds the decimal mark, or the number's end if it has none. Of things that come only whole,
 * 40,000 cannot mean forty. */
static const char *find_decimal_mark(struct pp_span number, bool only_whole, size_t *mark)
{
    size_t first = digits_at(number, 0);
    size_t last = number.length;
    while (last && pp_is_digit(number.start[last - 1]))
        last--;
    *mark = number.length;
    if (last == 0 || (number.start[last - 1] != '.' && number.start[last - 1] != ','))
        return NULL;
    char sign = number.start[last - 1];
    bool alone = first == last - 1;
    bool like_group =
        number.length - last == 3 && first >= 1 && first <= 3 && number.start[0] != '0';
    if (like_group && alone && sign == (only_whole ? '.' : ','))
        return "it is ambiguous whether the separator marks thousands or decimals; write the "
               "number without it";
    if (!like_group || (alone ? sign == '.' : number.start[first] != sign))
        *mark = last - 1;
    return NULL;
}

/* What lies below 1 is cut off if `rounds`, and else refused. */
static const char *scale_number(struct number number, uint64_t scale, bool rounds, uint64_t *value)
{
    struct pp_span digits = number.digits;
    if (digits.length == 0)
        return "expected a number that is not negative";
    /* How many of the digits come before the result's decimal mark. */
    long whole = number.exponent;
    for (; scale > 1; scale /= 10)
        whole++;
    size_t mark;
    const char *problem = find_decimal_mark(digits, whole == 0, &mark);
    if (problem)
        return problem;
    whole += number.decimals;
    for (size_t at = 0; at < mark; at++, whole++) {
        if (!pp_is_digit(digits.start[at])) {
            at += separator_at(digits, at);
            if (digits_at(digits, at) != 3)
                return "digits come in groups of three";
        }
    }
    uint64_t total = 0;
    bool has_rest = false;
    for (size_t at = 0; at < digits.length || whole > 0; at++) {
        if (at < digits.length && !pp_is_digit(digits.start[at]))
            continue;
        unsigned digit = at < digits.length ? (unsigned)(digits.start[at] - '0') : 0;
        if (whole-- <= 0)
            has_rest |= digit != 0;
        else if (__builtin_mul_overflow(total, 10U, &total) ||
                 __builtin_add_overflow(total, digit, &total))
            return too_large;
    }
    if (has_rest && (!rounds || total == 0))
        return too_fine;
    *value = total;
    return NULL;
}

static uint64_t take_multiplier(struct pp_span *unit)
{
    struct pp_span rest = *unit;
    struct pp_span word = pp_split(&rest, " ");
    uint64_t scale = pp_is_word(word, "k") ? 1000 : pp_equals(word, "M") ? 1000000 : 1;
    if (scale > 1)
        *unit = pp_trim(rest);
    return scale;
}

const char *pp_parse_count(struct pp_span text, uint64_t *count)
{
    text = pp_trim(text);
    struct pp_span rest = text;
    struct number number = take_number(&rest);
    uint64_t scale = take_multiplier(&rest);
    if (rest.length || exponent_at(text, number.digits.length, &(int){0}))
        return "expected a whole number";
    return scale_number(number, scale, false, count);
}

const char *pp_parse_percent(struct pp_span text, uint64_t *millionths)
{
    text = pp_trim(text);
    if (pp_has_prefix(text, "+"))
        text = pp_skip(text, 1);
    struct number number = take_number(&text);
    const char *problem = scale_number(number, 10000, true, millionths);
    if (problem || pp_equals(text, "%") || (text.length == 0 && *millionths == 0))
        return problem;
    return text.length ? "expected a percentage, as in 2%"
                       : "it is ambiguous whether this is a percentage or a fraction; add a % sign";
}

const char *pp_parse_budget(struct pp_span text, struct pp_budget *budget)
{
    struct pp_span unit;
    if (!pp_split_last(text, '=', &budget->region, &unit) || budget->region.length == 0)
        return "expected REGION=LIMIT, as in step=250us";
    budget->tag = (struct pp_span){0};
    bool is_rate = false;
    for (size_t i = 0; i < unit.length && !is_rate; i++) {
        if ((is_rate = unit.start[i] == '/')) {
            budget->tag = pp_trim(pp_skip(unit, i + 1));
            unit.length = i;
        }
    }
    if (is_rate && (budget->tag.length == 0 || budget->tag.length > UINT8_MAX))
        return "expected a tag's name behind the slash, as in block=20us/frames";
    struct number number = take_number(&unit);
    number.decimals = is_rate ? 6 : 0;
    for (size_t i = 0; i < PP_COUNT(time_units); i++) {
        if (pp_is_word(unit, time_units[i].name)) {
            budget->metric = pp_span_of("ns");
            return scale_number(number, time_units[i].ns, true, &budget->limit);
        }
    }
    uint64_t scale = take_multiplier(&unit);
    budget->metric = unit;
    return scale_number(number, scale, true, &budget->limit);
}

struct pp_span pp_next_budget(struct pp_span *list)
{
    struct pp_span item = {list->start, 0};
    for (bool in_limit = false; item.length < list->length; item.length++) {
        char c = item.start[item.length];
        in_limit |= c == '=';
        bool inside_number = c == ',' && item.length && pp_is_digit(item.start[item.length - 1]) &&
                             digits_at(*list, item.length + 1);
        if (in_limit && (c == ',' || c == ';' || c == '\n') && !inside_number)
            break;
    }
    *list = pp_skip(*list, item.length + 1);
    return pp_trim(item);
}
