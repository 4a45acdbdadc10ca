/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "options.h"

#include <pub_tool_clientstate.h>
#include <pub_tool_options.h>

#include "base/message.h"
#include "description.h"
#include "engine/stretches.h"
#include "engine/thread.h"
#include "recorder/capture/session.h"
#include "settings/settings.h"
#include "vgtool/compat/callgrind.h"
#include "vgtool/cost_model/caches.h"
#include "vgtool/cost_model/prices.h"
#include "vgtool/regions/function_patterns.h"

enum { EXIT_BAD_INPUT = 2 };

unsigned pp_protocols = PP_PEAKPROF | PP_CPUTIL | PP_CALLGRIND;

static const char *table_to_load;
static const char *table_to_dump;
static const char *geometries[3];

static bool take_value(const char *option, const char *prefix, const char **value)
{
    SizeT length = VG_(strlen)(prefix);
    if (!VG_(check_clom)(cloP, option, prefix, VG_(strncmp)(option, prefix, length) == 0))
        return false;
    *value = option + length;
    return true;
}

static bool is_yes(const char *option, const char *value)
{
    int flag = pp_parse_flag(pp_span_of(value));
    if (flag < 0)
        VG_(fmsg_bad_option)(option, "Expected yes or no.\n");
    return flag > 0;
}

static unsigned protocol_named(const char *option, const char *name)
{
    if (VG_(strcmp)(name, "cputil") != 0 && VG_(strcmp)(name, "callgrind") != 0)
        VG_(fmsg_bad_option)(option, "Expected cputil or callgrind.\n");
    return VG_(strcmp)(name, "cputil") == 0 ? PP_CPUTIL : PP_CALLGRIND;
}

Bool pp_option_take(const HChar *option)
{
    const char *value;
    if (take_value(option, "--function=", &value))
        pp_function_patterns_add(value);
    else if (take_value(option, "--survey=", &value))
        pp_driver.times_every_call = is_yes(option, value);
    else if (take_value(option, "--instr-atstart=", &value))
        pp_callgrind.stopped = !is_yes(option, value);
    else if (take_value(option, "--collect-atstart=", &value))
        pp_callgrind.collect_at_start = is_yes(option, value);
    else if (take_value(option, "--answer-only=", &value))
        pp_protocols = protocol_named(option, value);
    else
        return take_value(option, "--load-op-table=", &table_to_load) ||
               take_value(option, "--dump-op-table=", &table_to_dump) ||
               take_value(option, "--I1=", &geometries[0]) ||
               take_value(option, "--D1=", &geometries[1]) ||
               take_value(option, "--LL=", &geometries[2]);
    return True;
}

void pp_options_print(void)
{
    VG_(printf)
    ("    --function=NAME           each call of NAME is an iteration; takes globs, repeats\n"
     "    --survey=no|yes           with no region, record every function's calls [no]\n"
     "    --load-op-table=FILE      price operations by a .cut table, as PEAKPROF_MODEL does\n"
     "    --dump-op-table=FILE      write the model in use as a .cut table\n"
     "    --I1=, --D1=, --LL=SIZE,WAYS,LINE   simulate caches, with this one's geometry\n"
     "    --instr-atstart=no|yes    as callgrind's [yes]\n"
     "    --collect-atstart=no|yes  as callgrind's [yes]\n"
     "    --answer-only=cputil|callgrind   pose as that tool, to test a program for it\n"
     "    The PEAKPROF_* settings of peakprof(7) apply too.\n");
}

static void go_on_without(const char *what)
{
    if (!pp_settings.strict)
        return;
    pp_print("PEAKPROF_STRICT=1: refusing to run without %s; exiting.", what);
    VG_(exit)(EXIT_BAD_INPUT);
}

/* Returns whether the user has a model. */
static bool choose_model(void)
{
    const char *name = pp_setting_text(PP_SETTING_MODEL);
    pp_prices_use_processor(pp_span_of("ppc750"));
    if (name && pp_prices_use_processor(pp_span_of(name)) && !table_to_load)
        return true;
    if (table_to_load && !pp_prices_load(table_to_load, ""))
        VG_(exit)(EXIT_BAD_INPUT);
    if (table_to_load || !name || pp_parse_flag(pp_span_of(name)) == 0)
        return table_to_load != NULL;
    if (pp_prices_load(name, pp_settings.strict ? "" : " PEAKPROF_MODEL is ignored."))
        return true;
    go_on_without("the model");
    return false;
}

static void take_geometry(const char *text, uint32_t *parameters)
{
    struct pp_span rest = pp_span_of(text);
    for (int i = 0; i < 3; i++) {
        uint64_t value = 0;
        if (pp_parse_count(pp_split(&rest, ","), &value) || value > 1U << 30) {
            pp_print("%s is no cache geometry; expected SIZE,WAYS,LINE, as in 32768,8,64.", text);
            VG_(exit)(EXIT_BAD_INPUT);
        }
        parameters[i] = (uint32_t)value;
    }
    pp_caches.simulated = true;
}

static void choose_caches(void)
{
    bool understood = pp_caches_configure(pp_setting_text(PP_SETTING_CACHE));
    for (size_t i = 0; i < PP_COUNT(geometries); i++)
        if (geometries[i])
            take_geometry(geometries[i], &pp_prices.parameters[PP_I1_GEOMETRY + 3 * i]);
    if (!understood || (pp_caches.simulated && !pp_caches_start()))
        go_on_without("the caches");
}

static void make_cycles_primary(void)
{
    struct pp_process_record *description = &pp_session.description;
    pp_prices.counts_cycles = pp_driver.has_secondary_counter = true;
    pp_prices.cycle_counter = PP_PRIMARY;
    pp_driver.instruction_counter = PP_SECONDARY;
    pp_driver.primary_divisor = pp_prices.parameters[PP_DIVISOR];
    pp_session_add_metric("model_cycles");
    pp_format(description->model, sizeof(description->model), "%s%s", pp_prices.name,
              !pp_caches.simulated ? ""
              : pp_caches.cold     ? " with cold caches"
                                   : " with caches");
    description->model_digest =
        pp_prices_digest(pp_caches.simulated) + (pp_caches.simulated && pp_caches.cold);
}

void pp_options_apply(void)
{
    pp_settings_note_start();
    pp_settings_read();
    pp_settings_check_names(VG_(client_envp));
    bool has_model = choose_model();
    choose_caches();
    if (table_to_dump && !pp_prices_dump(table_to_dump))
        VG_(exit)(EXIT_BAD_INPUT);
    if (has_model || pp_caches.simulated)
        make_cycles_primary();
    pp_describe_session();
    pp_stretches_start(pp_setting_flag(PP_SETTING_LINES));
    pp_driver.times_every_call &= !pp_function_patterns_exist();
    pp_callgrind.instrumenting = !pp_callgrind.stopped;
    pp_callgrind.tracks_from_start = !pp_function_patterns_exist();
}
