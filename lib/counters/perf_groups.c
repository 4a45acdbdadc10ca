/* SPDX-License-Identifier: MIT */
#include "perf_groups.h"

#include <errno.h>

enum {
    HEADER_WORDS = 3,
    /* In `config`, where the kernel takes it: Linux 5.13 on x86, and 6.6 on Arm. */
    PMU_TYPE_SHIFT = 32,
    /* The groups are read one after the other, so their times fit together only this well. */
    READ_SPACING_NS = 10000,
};

struct pp_perf_plan pp_perf_plan;

static const struct {
    uint64_t generic;
    const char *on_arm;
} names[PP_PERF_EVENTS] = {
    [PP_PERF_CYCLES] = {PERF_COUNT_HW_CPU_CYCLES, "events/cpu_cycles"},
    [PP_PERF_INSTRUCTIONS] = {PERF_COUNT_HW_INSTRUCTIONS, "events/inst_retired"},
};

static int plan_generic(unsigned group, uint64_t pmu_type)
{
    pp_perf_plan.groups[group].type = PERF_TYPE_HARDWARE;
    for (unsigned event = 0; event < PP_PERF_EVENTS; event++)
        pp_perf_plan.groups[group].configs[event] =
            pmu_type << PMU_TYPE_SHIFT | names[event].generic;
    return pp_perf_probe(PERF_TYPE_HARDWARE,
                         pp_perf_plan.groups[group].configs[pp_perf_plan.events[0]]);
}

static int plan_kind(unsigned group, const char *pmu)
{
    uint64_t type;
    if (!pp_pmu_number(pmu, "type", &type))
        return -ENOENT;
    int refusal = plan_generic(group, type);
    if (!refusal)
        return 0;
    pp_perf_plan.groups[group].type = (uint32_t)type;
    uint64_t *configs = pp_perf_plan.groups[group].configs;
    for (unsigned event = 0; event < PP_PERF_EVENTS; event++)
        if (!pp_pmu_number(pmu, names[event].on_arm, &configs[event]))
            return refusal;
    return pp_perf_probe((uint32_t)type, configs[pp_perf_plan.events[0]]);
}

/* A kind that gets no group shows as time that all groups missed. */
int pp_perf_plan_groups(void)
{
    struct pp_core_kinds kinds;
    pp_core_kinds_find(&kinds);
    pp_perf_plan.may_change_kind = kinds.count != 1;
    pp_perf_plan.group_count = 0;
    for (unsigned i = 0; kinds.count > 1 && i < kinds.count; i++)
        pp_perf_plan.group_count += plan_kind(pp_perf_plan.group_count, kinds.names[i]) == 0;
    if (pp_perf_plan.group_count)
        return 0;
    pp_perf_plan.group_count = 1;
    return plan_generic(0, 0);
}

static bool read_group(const struct pp_perf_group *group, struct pp_perf_reading *reading)
{
    uint64_t words[HEADER_WORDS + PP_PERF_EVENTS] = {0};
    bool done = pp_counter_read(group->counters, words, HEADER_WORDS + pp_perf_plan.count);
    *reading = (struct pp_perf_reading){words[0], words[1], words[2], {words[3], words[4]}};
    return done && reading->count == pp_perf_plan.count;
}

static bool ran_throughout(const struct pp_perf_group *group, const struct pp_perf_reading *now)
{
    return now->enabled - now->running == group->last.enabled - group->last.running;
}

static enum pp_perf_outcome read_all(struct pp_perf_groups *groups, uint64_t *totals)
{
    struct pp_perf_reading now[PP_MAX_CORE_KINDS] = {{0}};
    for (unsigned i = 0; i < pp_perf_plan.group_count; i++)
        if (!read_group(&groups->groups[i], &now[i]))
            return PP_PERF_UNREADABLE;
    unsigned left = groups->current;
    unsigned used = 0;
    bool stayed = false;
    uint64_t missed = now[0].enabled - groups->groups[0].last.enabled;
    uint64_t sums[PP_PERF_EVENTS] = {0};
    for (unsigned i = 0; i < pp_perf_plan.group_count; i++) {
        struct pp_perf_group *group = &groups->groups[i];
        uint64_t ran = now[i].running - group->last.running;
        used += ran != 0;
        missed -= ran;
        stayed |= ran_throughout(group, &now[i]);
        /* A wrong guess only brings the next read here too. */
        if (ran && i != left)
            groups->current = i;
        group->last = now[i];
        for (unsigned k = 0; k < PP_PERF_EVENTS; k++)
            sums[k] += now[i].values[k];
    }
    for (unsigned k = 0; k < PP_PERF_EVENTS && k < pp_perf_plan.count; k++) {
        totals[k] = sums[k];
        groups->others[k] = sums[k] - now[groups->current].values[k];
    }
    return stayed || (used > 1 && (int64_t)missed <= READ_SPACING_NS) ? PP_PERF_WHOLE
                                                                      : PP_PERF_MISSED_TIME;
}

enum pp_perf_outcome pp_perf_groups_read(struct pp_perf_groups *groups, uint64_t *totals)
{
    const struct pp_perf_group *group = &groups->groups[groups->current];
    struct pp_perf_reading now;
    if (!read_group(group, &now) || !ran_throughout(group, &now))
        return read_all(groups, totals);
    for (unsigned k = 0; k < PP_PERF_EVENTS && k < pp_perf_plan.count; k++)
        totals[k] = groups->others[k] + now.values[k];
    return PP_PERF_WHOLE;
}

static int open_group(struct pp_perf_group *group, unsigned index)
{
    for (unsigned i = 0; i < pp_perf_plan.count; i++) {
        struct perf_event_attr event = {
            .type = pp_perf_plan.groups[index].type,
            .config = pp_perf_plan.groups[index].configs[pp_perf_plan.events[i]],
            .config1 = pp_perf_plan.may_change_kind ? 0 : PP_PMC_REQUEST,
            .read_format =
                PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        };
        int error = pp_counter_open(&group->counters[i], &event, i ? group->counters : NULL);
        if (error)
            return error;
        if (pp_perf_plan.may_read_directly)
            pp_counter_map(&group->counters[i]);
    }
    return 0;
}

int pp_perf_groups_open(struct pp_perf_groups *groups)
{
    *groups = (struct pp_perf_groups){0};
    int error = 0;
    for (unsigned i = 0; i < pp_perf_plan.group_count && !error; i++)
        error = open_group(&groups->groups[i], i);
    uint64_t totals[PP_PERF_EVENTS];
    if (!error && read_all(groups, totals) == PP_PERF_UNREADABLE)
        error = -EINVAL;
    if (error)
        pp_perf_groups_close(groups);
    return error;
}

void pp_perf_groups_close(struct pp_perf_groups *groups)
{
    for (unsigned i = 0; i < PP_MAX_CORE_KINDS; i++)
        for (unsigned k = PP_PERF_EVENTS; k-- > 0;)
            pp_counter_close(&groups->groups[i].counters[k]);
}
