/* SPDX-License-Identifier: MIT */
/* peakprof-run: runs a program, and reports on its worst iterations. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "config.h"
#include "launch/sanitizer.h"
#include "settings/path_pattern.h"
#include "tools/plan/expression.h"
#include "tools/report/commands/output.h"
#include "tools/run/firmware_run.h"
#include "tools/run/run.h"

#define BACKENDS (pp_setting_table[PP_SETTING_BACKEND].text)

static G_GNUC_NORETURN void run_raw_tool(char **arguments)
{
    if (!*arguments)
        fail(EXIT_USAGE, "--tool needs a program; `--tool --help` lists Valgrind's options.");
    char **environment = g_get_environ();
    GPtrArray *command = tool_command(&environment);
    bool dumps = false;
    bool has_program = false;
    for (; *arguments; arguments++) {
        g_ptr_array_add(command, *arguments);
        dumps |= g_str_has_prefix(*arguments, "--dump-op-table=");
        has_program |= **arguments != '-';
    }
    /* Valgrind starts no tool without a program. */
    if (dumps && !has_program)
        g_ptr_array_add(command, g_strdup("true"));
    g_ptr_array_add(command, NULL);
    execve(command->pdata[0], (char **)command->pdata, environment);
    fail(EXIT_CANNOT_RUN, "cannot run %s: %s", (char *)command->pdata[0], g_strerror(errno));
}

static char *clean_backend(const char *typed)
{
    char *backend = g_strstrip(g_ascii_strdown(typed ? typed : "", -1));
    g_auto(GStrv) valid = g_strsplit(BACKENDS, ", ", 0);
    if (*backend && !g_strv_contains((const char *const *)valid, backend))
        fail(EXIT_USAGE, "the backend \"%s\" is unknown; valid values: %s.", typed, BACKENDS);
    if (!*backend)
        g_clear_pointer(&backend, g_free);
    return backend;
}

static bool may_mark_regions(const char *name)
{
    static const char *const signs[] = {"peakprof_region_", "peakprof_begin_", "peakprof_api"};
    g_autofree char *path = g_find_program_in_path(name);
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, NULL) : NULL;
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    bool found = size >= 2 && memcmp(bytes, "#!", 2) == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(signs) && size && !found; i++)
        found = memmem(bytes, size, signs[i], strlen(signs[i])) != NULL;
    return found;
}

static bool command_may_mark_regions(char **command)
{
    g_auto(GStrv) words = command_words(command);
    for (char **word = command; *word; word++)
        if (may_mark_regions(*word))
            return true;
    for (char **word = words; *word; word++)
        if (**word && may_mark_regions(*word))
            return true;
    return false;
}

static char *output_path(const char *typed)
{
    g_autofree char *setting = g_strdup(g_getenv(pp_setting_name(PP_SETTING_OUTPUT)));
    const char *pattern = typed ? typed
                          : setting && *g_strstrip(setting)
                              ? setting
                              : pp_setting_table[PP_SETTING_OUTPUT].text;
    char path[PATH_MAX];
    const char *problem = pp_expand_path(pattern, path, sizeof(path));
    if (problem)
        fail(EXIT_USAGE, "%s: %s.", pattern, problem);
    return g_strdup(path);
}

static void choose_backend(struct request *request, const char *typed, bool compares)
{
    bool implied = request->functions || compares;
    request->backend =
        clean_backend(typed || implied ? typed : g_getenv(pp_setting_name(PP_SETTING_BACKEND)));
    request->under_tool = g_strcmp0(request->backend, "valgrind") == 0;
    if (request->functions && g_strcmp0(request->backend, "off") == 0)
        fail(EXIT_USAGE, "--function measures nothing with the backend off.");
    bool hooks = request->functions && !request->under_tool && (request->backend || compares);
    if (compares && (request->under_tool || g_strcmp0(request->backend, "off") == 0))
        fail(EXIT_USAGE,
             "with --compare, --backend is that of the real run: auto, papi, perf or clock.");
    g_autofree char *program = g_find_program_in_path(request->command[0]);
    const char *sanitizer = program ? pp_sanitizer_in_file(program) : NULL;
    bool surveys = !request->backend && !implied && !command_may_mark_regions(request->command);
    if (sanitizer && (surveys || compares || (request->functions && !hooks) || request->under_tool))
        fail(EXIT_USAGE, "cannot count %s: %s.", request->command[0], sanitizer);
    if (surveys)
        notify(
            "%s does not link peakprof, so it runs under Valgrind to find functions worth a look. "
            "--backend auto runs it natively.",
            request->command[0]);
    request->under_tool |= surveys || (request->functions && !hooks);
    if (hooks)
        prepare_hooks(request);
    if (request->under_tool || (compares && !request->backend))
        request->backend = compares ? "auto" : "valgrind";
}

static GPtrArray *parse_tags(char **texts, const struct request *request)
{
    GPtrArray *tags = g_ptr_array_new();
    for (; texts && *texts; texts++) {
        g_autoptr(GError) error = NULL;
        struct tag_expression *tag = tag_expression_parse(*texts, &error);
        if (!tag)
            fail(EXIT_USAGE, "--tag %s: %s.", *texts, error->message);
        FOR_EACH (const struct tag_expression, other, tags)
            if (strcmp(other->key, tag->key) == 0)
                fail(EXIT_USAGE, "--tag gives the key %s twice.", tag->key);
        g_ptr_array_add(tags, tag);
    }
    if (tags->len && !request->functions)
        fail(EXIT_USAGE, "--tag needs a --function, at whose entry it is read.");
    return tags;
}

static char *describe_settings(void)
{
    GString *text = g_string_new("Settings, which peakprof(7) explains:\n");
    for (const struct pp_setting_entry *each = pp_setting_table;
         each < pp_setting_table + PP_SETTINGS; each++) {
        g_string_append_printf(text, "  %-20s %s", each->name, each->purpose);
        if (each->kind == PP_SETTING_IS_SWITCH)
            g_string_append_printf(text, " [%s]", each->fallback ? "on" : "off");
        else if (each->kind == PP_SETTING_IS_COUNT && each->max < INT64_MAX)
            g_string_append_printf(text, ", up to %ju [%ju]", (uintmax_t)each->max,
                                   (uintmax_t)each->fallback);
        else if (each->text)
            g_string_append_printf(text, each->kind == PP_SETTING_IS_CHOICE ? ": %s" : " [%s]",
                                   each->text);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}

int main(int count, char **arguments)
{
    static struct request request = {.hooks_file = -1, .input = -1, .output = -1};
    static char *backend;
    static char *output;
    static char *waits;
    static char **tags;
    static gboolean compares;
    static gboolean doctor;
    static gboolean version;
    const GOptionEntry options[] = {
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &backend, BACKENDS, "B"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.functions,
         "Make each call of NAME an iteration; takes globs, and repeats", "NAME"},
        {"tag", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &tags,
         "Tag each call, as with request->path or n=arg2:i32; repeats", "[KEY=]EXPRESSION"},
        {"compare", 0, 0, G_OPTION_ARG_NONE, &compares,
         "Run natively, then under Valgrind, and blame the code or the machine", NULL},
        {"waits", 0, 0, G_OPTION_ARG_FILENAME, &waits,
         "Natively, find where peaks waited: on (the default) or off", "W"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The capture (peakprof.out.%p)", "FILE"},
        {"doctor", 0, 0, G_OPTION_ARG_NONE, &doctor, "Tell which backends work here", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
        {0},
    };
    reserve_standard_descriptors();
    if (count > 1 && strcmp(arguments[1], "--tool") == 0)
        run_raw_tool(arguments + 2);
    setlocale(LC_CTYPE, "");
    g_autoptr(GOptionContext) parser = g_option_context_new("-- PROGRAM [ARG]...");
    g_option_context_set_summary(
        parser, "Runs PROGRAM, and prints its worst iterations on stderr.\n"
                "peakprof-run --tool [VALGRIND OPTION]... PROGRAM runs the bare Valgrind tool.");
    g_autofree char *settings = describe_settings();
    g_option_context_set_description(parser, settings);
    g_option_context_add_main_entries(parser, options, NULL);
    g_option_context_add_main_entries(parser, firmware_options, NULL);
    g_option_context_set_strict_posix(parser, true);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(parser, &count, &arguments, &error))
        fail(EXIT_USAGE, "%s; see --help.", error->message);
    if (version)
        return puts("peakprof-run " PP_VERSION) < 0;
    if (doctor)
        return run_doctor();
    apply_firmware_options();
    request.command = arguments + 1 + (count > 1 && strcmp(arguments[1], "--") == 0);
    if (!*request.command)
        fail(EXIT_USAGE, "no program to run; see --help.");
    int watches = waits ? pp_parse_flag(pp_trim(pp_span_of(waits))) : 1;
    if (watches < 0)
        fail(EXIT_USAGE, "--waits takes on or off, not \"%s\".", waits);
    request.ignores_waits = !watches;
    char *path = output_path(output);
    require_capture_path(path);
    expect_capture_at(path);
    for (char **name = request.functions; name && *name; name++)
        if (!*g_strstrip(*name))
            fail(EXIT_USAGE, "--function needs a name.");
    if (has_target())
        exit_like(run_firmware(&request, path, backend || compares || waits || tags));
    g_autofree char *program = g_find_program_in_path(request.command[0]);
    if (!program)
        fail(access(request.command[0], F_OK) == 0 && strchr(request.command[0], '/')
                 ? EXIT_CANNOT_RUN
                 : EXIT_NOT_FOUND,
             "cannot run %s: no such program, or it is not executable.", request.command[0]);

    request.tags = parse_tags(tags, &request);
    choose_backend(&request, backend, compares);
    require_tags_to_fit(&request);
    take_signals();
    if (compares)
        exit_like(run_comparison(&request, path));
    int status = measure(&request, &path, NULL);
    if (path && run_report(show_command, (const char *[]){"show", "--", path, NULL}))
        notify("wrote %s.", path);
    g_free(path);
    exit_like(status);
}
