/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "caches.h"

#include "engine/stretches.h"
#include "format/warning.h"
#include "prices.h"
#include "settings/settings.h"
#include "vgtool/core/threads.h"

enum { ADDRESS_BITS = 7, HISTORY_BITS = 7, TARGETS = 512, MAX_WAYS = 1024 };

/* The counters behind the inline ones. */
enum miss { I1_MISSES = PP_INLINE_COUNTERS, D1_MISSES, LL_MISSES, BRANCH_MISSES };
_Static_assert(BRANCH_MISSES + 1 == PP_COUNTERS, "each has a counter");

struct pp_caches pp_caches;

/* Two-bit counters by address and recent outcomes, and the last target of each indirect branch. */
static struct {
    uint32_t history;
    uint8_t counters[1 << (ADDRESS_BITS + HISTORY_BITS)];
    Addr targets[TARGETS];
} predictor;

static bool set_parameter(struct pp_span item)
{
    struct pp_span name;
    struct pp_span text;
    uint64_t value = 0;
    uint32_t *parameter = pp_split_last(item, '=', &name, &text) ? pp_prices_parameter(name) : NULL;
    if (!parameter || parameter < &pp_prices.parameters[PP_L1_MISS_COST] ||
        pp_parse_count(text, &value))
        return false;
    if (parameter < &pp_prices.parameters[PP_I1_GEOMETRY])
        value = PP_MIN(value, UINT32_MAX) * pp_prices.parameters[PP_DIVISOR];
    *parameter = (uint32_t)value;
    return value <= 1U << 30;
}

bool pp_caches_configure(const char *setting)
{
    for (struct pp_span rest = pp_span_of(setting); rest.length;) {
        struct pp_span item = pp_split(&rest, ",;");
        int flag = pp_parse_flag(item);
        pp_caches.cold |= pp_is_word(item, "cold");
        if (item.length == 0)
            continue;
        pp_caches.simulated = flag != 0;
        if (flag < 0 && !pp_is_word(item, "cold") && !pp_is_word(item, "warm") &&
            !set_parameter(item)) {
            pp_warn(PP_WARNING_MODEL,
                    "PEAKPROF_CACHE: %s is unknown; valid values: 0, 1, cold, and NAME=NUMBER for "
                    "l1_miss, ll_miss, branch_miss, and the _size, _ways and _line of i1, d1 and "
                    "ll. Simulating no caches.",
                    pp_excerpt(item).text);
            return pp_caches.simulated = false;
        }
    }
    return true;
}

static size_t tag_count(const struct pp_cache *cache)
{
    return (cache->set_mask + 1) * cache->ways;
}

static bool start_cache(struct pp_cache *cache, const char *name, enum pp_parameter first)
{
    uint32_t size = pp_prices.parameters[first];
    uint32_t ways = pp_prices.parameters[first + 1];
    uint32_t line = pp_prices.parameters[first + 2];
    if (size == 0)
        return true;
    uint64_t set_size = (uint64_t)ways * line;
    if (ways == 0 || ways > MAX_WAYS || line < 16 || VG_(log2)(line) < 0 || size % set_size ||
        VG_(log2)((UInt)(size / set_size)) < 0) {
        pp_warn(PP_WARNING_MODEL,
                "the %s cache cannot have %u bytes in %u ways of %u-byte lines: the line (16 or "
                "more) and the number of sets must be powers of two. Simulating no caches.",
                name, size, ways, line);
        return false;
    }
    *cache = (struct pp_cache){NULL, size / set_size - 1, (unsigned)VG_(log2)(line), ways};
    cache->tags = PP_NEW(uint64_t, tag_count(cache));
    return true;
}

bool pp_caches_start(void)
{
    pp_caches.simulated = start_cache(&pp_caches.i1, "i1", PP_I1_GEOMETRY) &&
                          start_cache(&pp_caches.d1, "d1", PP_D1_GEOMETRY) &&
                          start_cache(&pp_caches.ll, "ll", PP_LL_GEOMETRY);
    if (pp_caches.simulated && !pp_caches.i1.tags && !pp_caches.d1.tags)
        pp_warn(PP_WARNING_SETTING,
                "the model %s has no caches, so nothing misses; PEAKPROF_CACHE=d1_size=N adds one.",
                pp_prices.name);
    return pp_caches.simulated;
}

static void empty(const struct pp_cache *cache)
{
    if (cache->tags)
        VG_(memset)(cache->tags, 0, tag_count(cache) * sizeof(*cache->tags));
}

void pp_caches_begin_iteration(void)
{
    if (!pp_caches.cold || !pp_caches.simulated)
        return;
    empty(&pp_caches.i1);
    empty(&pp_caches.d1);
    empty(&pp_caches.ll);
    VG_(memset)(&predictor, 0, sizeof(predictor));
}

PP_INLINE void charge(enum miss counter, enum pp_parameter price, UWord stretch)
{
    if (stretch != PP_NO_STRETCH)
        pp_stretch_add(stretch, pp_prices.parameters[price]);
    pp_running.guest.offset[counter]++;
    pp_running.guest.offset[PP_PRIMARY] += pp_prices.parameters[price];
}

PP_INLINE bool misses_line(const struct pp_cache *cache, uint64_t line)
{
    uint64_t *set = pp_cache_set(cache, line);
    uint64_t newer = line;
    for (unsigned way = 0; way < cache->ways; way++) {
        uint64_t tag = set[way];
        set[way] = newer;
        if (tag == line)
            return false;
        newer = tag;
    }
    return true;
}

/* An access that straddles lines is one miss at most. */
PP_INLINE bool misses(const struct pp_cache *cache, Addr address, UWord size)
{
    uint64_t last = (address + size - 1) >> cache->line_bits;
    bool missed = misses_line(cache, address >> cache->line_bits);
    if (PP_UNLIKELY(last != address >> cache->line_bits))
        missed |= misses_line(cache, last);
    return missed;
}

/* peakprof's own code must not evict the program's lines. */
PP_INLINE void look_up(const struct pp_cache *first, enum miss counter, Addr address, UWord access)
{
    UWord size = access & ((1U << PP_ACCESS_SIZE_BITS) - 1);
    UWord stretch = access >> PP_ACCESS_SIZE_BITS;
    if (pp_running.guest.api_frame || !misses(first, address, size))
        return;
    charge(counter, PP_L1_MISS_COST, stretch);
    if (pp_caches.ll.tags && misses(&pp_caches.ll, address, size))
        charge(LL_MISSES, PP_LL_MISS_COST, stretch);
}

void pp_on_fetch(Addr address, UWord access)
{
    look_up(&pp_caches.i1, I1_MISSES, address, access);
}

void pp_on_access(Addr address, UWord access)
{
    look_up(&pp_caches.d1, D1_MISSES, address, access);
}

/* Returns 1 if it was mispredicted. */
PP_INLINE uint64_t predict(Addr address, UWord taken)
{
    static const uint8_t next_state[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    if (PP_UNLIKELY(pp_running.guest.api_frame))
        return 0;
    uint32_t history = predictor.history;
    uint8_t *counter =
        &predictor.counters[history << ADDRESS_BITS | (address & ((1 << ADDRESS_BITS) - 1))];
    uint64_t missed = (*counter >> 1) ^ taken;
    *counter = next_state[*counter][taken];
    predictor.history = (history << 1 | (uint32_t)taken) & ((1 << HISTORY_BITS) - 1);
    /* Without a branch: the host would mispredict it whenever the guest does. */
    pp_running.guest.offset[BRANCH_MISSES] += missed;
    pp_running.guest.offset[PP_PRIMARY] += missed * pp_prices.parameters[PP_BRANCH_MISS_COST];
    return missed;
}

void pp_on_branch(Addr address, UWord taken)
{
    predict(address, taken);
}

void pp_on_branch_of_line(Addr address, UWord taken, UWord stretch)
{
    pp_stretch_add(stretch, predict(address, taken) * pp_prices.parameters[PP_BRANCH_MISS_COST]);
}

void pp_on_indirect_branch(Addr address, Addr target, UWord stretch)
{
    Addr *last = &predictor.targets[address % TARGETS];
    if (*last == target || pp_running.guest.api_frame)
        return;
    *last = target;
    charge(BRANCH_MISSES, PP_BRANCH_MISS_COST, stretch);
}
