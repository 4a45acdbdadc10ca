/* SPDX-License-Identifier: MIT */
#include "markers.h"

#include <string.h>

#include "engine/map.h"
#include "format/warning.h"
#include "recorder/finish.h"
#include "regions.h"

#define PEAKPROF_DISABLE
#include "include/peakprof.h"

static const GArray *wires;
static struct pp_map regions; /* by handle: 1 + the index */

void markers_start(const struct firmware *firmware)
{
    wires = firmware->wires;
}

/* What a message lacks reads as zeros. */
static uint64_t take_number(struct pp_span *rest, size_t size)
{
    uint64_t number = 0;
    size = MIN(size, rest->length);
    memcpy(&number, rest->start, size);
    *rest = pp_skip(*rest, size);
    return GUINT64_FROM_LE(number);
}

static const char *take_text(struct pp_span *rest)
{
    const char *text = rest->start;
    const char *end = memchr(text, 0, rest->length);
    if (end)
        *rest = pp_skip(*rest, (size_t)(end - text) + 1);
    return end ? text : "";
}

static uint32_t take_handle(struct pp_span *rest)
{
    uint64_t handle = take_number(rest, sizeof(uint32_t));
    uint64_t found = handle ? pp_map_get_number(&regions, handle) : 0;
    if (!found)
        pp_incident(PP_NULL_ARGUMENT, NULL);
    return found ? (uint32_t)found - 1 : PP_NO_REGION;
}

static void name_handle(struct pp_span *rest)
{
    const char *name = take_text(rest);
    uint32_t region = pp_region_index(name);
    uint64_t handle = take_number(rest, sizeof(uint32_t));
    uint64_t earlier = pp_map_get_number(&regions, handle);
    if (earlier && earlier != region + 1)
        pp_warn(PP_WARNING_UNMEASURED,
                "the region \"%s\" has the handle of another, and takes its iterations; rename it.",
                name);
    if (handle)
        pp_map_set_number(&regions, handle, region + 1);
}

static void set_tag(struct pp_span *rest, enum pp_tag_type type)
{
    const char *key = take_text(rest);
    uint64_t number = type == PP_TAG_STRING ? 0 : take_number(rest, sizeof(number));
    const void *value = type == PP_TAG_STRING ? (const void *)take_text(rest) : &number;
    for (enum opener opener = 0; opener < OPENERS; opener++)
        pp_recorder_tag(running_recorder(opener), key, type, value);
}

static void set_budget(struct pp_span *rest)
{
    struct pp_region *region = pp_region_at(take_handle(rest));
    const char *metric = take_text(rest);
    if (region)
        pp_region_set_budget(region, metric, take_number(rest, sizeof(uint64_t)));
}

static void name_task(const char *name)
{
    for (enum opener opener = 0; opener < OPENERS && !cpu.level->outer; opener++)
        pp_recorder_rename(running_recorder(opener), name);
}

static void resume(void)
{
    if (cpu.level->pauses == 0) {
        pp_incident(PP_RESUME_WITHOUT_PAUSE, NULL);
        return;
    }
    cpu.level->pauses--;
    pp_counters_thaw(&cpu.task->guest);
}

static void serve(unsigned request, struct pp_span rest)
{
    switch (request) {
    case PEAKPROF_GET_:
        name_handle(&rest);
        break;
    case PEAKPROF_BEGIN_:
        region_begin(take_handle(&rest));
        break;
    case PEAKPROF_END_:
    case PEAKPROF_CANCEL_:
        region_end(take_handle(&rest), request == PEAKPROF_CANCEL_);
        break;
    case PEAKPROF_INT_:
        set_tag(&rest, PP_TAG_INT);
        break;
    case PEAKPROF_DOUBLE_:
        set_tag(&rest, PP_TAG_DOUBLE);
        break;
    case PEAKPROF_STRING_:
        set_tag(&rest, PP_TAG_STRING);
        break;
    case PEAKPROF_BUDGET_:
        set_budget(&rest);
        break;
    case PEAKPROF_PAUSE_:
        cpu.level->pauses++;
        pp_counters_freeze(&cpu.task->guest);
        break;
    case PEAKPROF_RESUME_:
        resume();
        break;
    case PEAKPROF_NAME_:
        name_task(take_text(&rest));
        break;
    case PEAKPROF_RESET_:
        pp_session_reset();
        break;
    case PEAKPROF_JOB_:
        pp_warn(PP_WARNING_UNMEASURED, "jobs are not measured in firmware; mark plain regions.");
        break;
    default:
        pp_incident(PP_NULL_ARGUMENT, NULL);
    }
}

static void receive(uint32_t signal)
{
    struct level *level = cpu.level;
    if (!level->message)
        level->message = g_byte_array_sized_new(64);
    GByteArray *message = level->message;
    if (signal < PEAKPROF_GET_) {
        g_byte_array_append(message, &(uint8_t){(uint8_t)signal}, 1);
    } else if (signal != PEAKPROF_OVER_) {
        level->request = signal;
        g_byte_array_set_size(message, 0);
    } else if (cpu.task->guest.api_frame) {
        size_t size = message->len / 2;
        for (size_t i = 0; i < size; i++)
            message->data[i] = (uint8_t)(message->data[2 * i] | message->data[2 * i + 1] << 4);
        serve(level->request, (struct pp_span){(const char *)message->data, size});
    } else {
        pp_incident(PP_INTERRUPTED, NULL);
    }
}

void markers_note_load(uint32_t address)
{
    for (guint i = 0; i < wires->len; i++) {
        uint32_t signal = address - g_array_index(wires, uint32_t, i);
        if (signal <= PEAKPROF_OVER_) {
            receive(signal);
            return;
        }
    }
}
