/* SPDX-License-Identifier: MIT */
#include "budgets.h"

#include "base/text.h"
#include "format/budgets.h"
#include "recorder/capture/session.h"
#include "settings/quantity.h"
#include "settings/settings.h"

/* digits * 2^exponent; no digits if the tag is no positive number. */
struct amount {
    uint64_t digits;
    int exponent;
};

static struct amount amount_of(const uint8_t *entry)
{
    enum { NOT_FINITE = 2 * PP_EXPONENT_BIAS + 1 };
    uint64_t bits = 0;
    if (entry && entry[0] != PP_TAG_STRING)
        __builtin_memcpy(&bits, entry + PP_TAG_HEADER + entry[1], sizeof(bits));
    if ((int64_t)bits <= 0)
        return (struct amount){0};
    if (entry[0] == PP_TAG_INT)
        return (struct amount){bits, 0};
    int exponent = (int)(bits >> PP_MANTISSA_BITS);
    uint64_t leading = (uint64_t)1 << PP_MANTISSA_BITS;
    return (struct amount){exponent == NOT_FINITE ? 0 : leading | (bits & (leading - 1)),
                           exponent - PP_EXPONENT_BIAS - PP_MANTISSA_BITS};
}

static const uint8_t *find_tag(const struct pp_tags *tags, struct pp_span key)
{
    const uint8_t *found = NULL;
    for (const uint8_t *entry = tags->bytes + tags->hidden; entry < tags->bytes + tags->used;
         entry += PP_TAG_HEADER + entry[1] + entry[2])
        if (entry[1] == key.length && pp_same_bytes(entry + PP_TAG_HEADER, key.start, key.length))
            found = entry;
    return found;
}

/* Goes no higher than hours. */
static uint64_t budget_for(uint64_t rate, struct amount units)
{
    struct pp_wide parts = pp_wide_product(rate, units.digits);
    for (int left = -units.exponent; left > 0; left -= 32) {
        int shift = PP_MIN(left, 32);
        parts =
            (struct pp_wide){parts.low >> shift | parts.high << (64 - shift), parts.high >> shift};
    }
    if (parts.high || parts.low == UINT64_MAX || (units.exponent > 0 && rate))
        return UINT64_MAX / PP_RATE_PARTS;
    /* As a double, 0.3 is a little less than that. */
    return (parts.low + (units.exponent < 0)) / PP_RATE_PARTS;
}

void pp_limits_settle(struct pp_limits *limits, struct pp_detail *detail)
{
    bool lacks_tag = false;
    for (uint32_t i = 0; i < pp_session.metric_count; i++) {
        const struct pp_budget *rate = detail->region->rates[i];
        struct amount units = amount_of(rate ? find_tag(detail->tags, rate->tag) : NULL);
        uint64_t *limit = &limits->by_metric[i];
        lacks_tag |= rate && !units.digits;
        if (rate && units.digits) {
            uint64_t allowed = budget_for(rate->limit, units);
            *limit = PP_MIN(*limit, allowed);
        }
        if (detail->values[i] == PP_NO_VALUE)
            *limit = PP_NO_BUDGET;
        if (*limit != PP_NO_BUDGET &&
            (!detail->budget_metric ||
             pp_order_shares(detail->values[i], *limit, detail->values[detail->budget_metric - 1],
                             detail->budget) > 0)) {
            detail->budget = *limit;
            detail->budget_metric = i + 1;
        }
    }
    if (lacks_tag)
        pp_incident(PP_NO_BUDGET_TAG, detail->region);
}

void pp_limits_count(const struct pp_limits *limits, const uint64_t *values,
                     struct pp_metric_figures *metrics)
{
    for (uint32_t i = 0; i < pp_session.metric_count; i++) {
        uint64_t limit = limits->by_metric[i];
        if (limit == PP_NO_BUDGET)
            continue;
        if (values[i] > limit)
            PP_ADD(metrics[i].over_budget, 1);
        pp_budget_figures_merge(
            &metrics[i].budgets,
            &(struct pp_budget_figures){1, ~limit, limit, limit, values[i], limit});
    }
}
