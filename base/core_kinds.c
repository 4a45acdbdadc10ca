/* SPDX-License-Identifier: MIT */
#include "core_kinds.h"

#include "files.h"
#include "message.h"
#include "text.h"

#define PMUS "/sys/bus/event_source/devices"

bool pp_pmu_number(const char *pmu, const char *file, uint64_t *number)
{
    static const char event[] = "event=0x";
    char path[160];
    char text[32];
    pp_format(path, sizeof(path), PMUS "/%s/%s", pmu, file);
    if (pp_file_read_text(path, text, sizeof(text)) <= 0)
        return false;
    struct pp_span value = pp_trim(pp_span_of(text));
    *number = pp_has_prefix(value, event) ? pp_digits_value(pp_skip(value, sizeof(event) - 1), 16)
                                          : pp_digits_value(value, 10);
    return true;
}

/* Only a core's PMU lists its `cpus`, which the only one of an x86 does not bother to. */
static bool note_pmu(const char *name, void *context)
{
    struct pp_core_kinds *kinds = context;
    uint64_t unused;
    kinds->is_known |= name[0] != '.';
    if (pp_equals(pp_span_of(name), "cpu") || pp_pmu_number(name, "cpus", &unused)) {
        PP_COPY(kinds->names[kinds->count], name);
        kinds->count++;
    }
    return kinds->count < PP_MAX_CORE_KINDS;
}

void pp_core_kinds_find(struct pp_core_kinds *kinds)
{
    kinds->is_known = false;
    kinds->count = 0;
    pp_folder_visit(PMUS, note_pmu, kinds);
}
