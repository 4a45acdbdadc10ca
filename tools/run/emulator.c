/* SPDX-License-Identifier: MIT */
#include "emulator.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "config.h"
#include "run.h"
#include "tools/qemu/firmware.h"

#define PLUGIN_FILE "peakprof-qemu.so"

static char *find_qemu(void)
{
    g_autofree char *chosen = g_strdup(g_getenv(pp_setting_name(PP_SETTING_QEMU)));
    const char *name =
        chosen && *g_strstrip(chosen) ? chosen : pp_setting_table[PP_SETTING_QEMU].text;
    char *path = g_find_program_in_path(name);
    if (!path)
        fail(EXIT_USAGE,
             "QEMU is missing: there is no program %s. Install it (apt install qemu-system-arm), "
             "or name it in PEAKPROF_QEMU.",
             name);
    return path;
}

GPtrArray *emulator_command(const char *board)
{
    const char *const options[] = {"-M",       board,  "-display",  "none",
                                   "-monitor", "none", "-no-reboot"};
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(command, find_qemu());
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_ptr_array_add(command, g_strdup(options[i]));
    return command;
}

void emulator_append(GString *option, const char *key, const char *value)
{
    g_autoptr(GString) quoted = g_string_new(value);
    g_string_replace(quoted, ",", ",,", 0);
    g_string_append_printf(option, "%s%s=%s", option->len ? "," : "", key, quoted->str);
}

GString *emulator_plugin(void)
{
    g_autofree char *path = find_tool_file(PLUGIN_FILE, "qemu");
    if (!path)
        fail(EXIT_USAGE, PLUGIN_FILE " is not in %s; set PEAKPROF_TOOL_DIR to its folder.",
             PP_TOOL_DIR);
    GString *option = g_string_new(NULL);
    emulator_append(option, "file", path);
    return option;
}

static void take_input(void *fd)
{
    dup2(GPOINTER_TO_INT(fd), STDIN_FILENO);
}

/* The monitor's answer for a board that stands still. */
static char *ask_monitor(const char *board, const char *questions)
{
    g_autoptr(GPtrArray) command = emulator_command(board);
    g_autoptr(GString) plugin = emulator_plugin();
    const char *const options[] = {"-S",    "-serial", "none",      "-monitor",
                                   "stdio", "-plugin", plugin->str, NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_ptr_array_add(command, g_strdup(options[i]));
    const char *qemu = command->pdata[0];
    int input = memfd_create("questions", MFD_CLOEXEC);
    if (input < 0 || pwrite(input, questions, strlen(questions), 0) < 0)
        fail(EXIT_CANNOT_RUN, "cannot run %s: %s.", qemu, g_strerror(errno));
    char *answer = NULL;
    g_autofree char *complaint = NULL;
    g_autoptr(GError) error = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_DEFAULT, take_input,
                      GINT_TO_POINTER(input), &answer, &complaint, &status, &error))
        fail(EXIT_CANNOT_RUN, "cannot run %s: %s.", qemu, error->message);
    close(input);
    g_strdelimit(g_strstrip(complaint), "\n", ' ');
    if (status && !strstr(complaint, "plugin"))
        fail(EXIT_USAGE, "QEMU cannot start the board %s (%s). `%s -M help` lists the boards.",
             board, complaint, qemu);
    if (status || !strstr(answer, "FlatView"))
        fail(EXIT_USAGE,
             "%s is no QEMU that takes peakprof's plug-in (%s). Name one from 7.2 on, built with "
             "plug-ins, in PEAKPROF_QEMU.",
             qemu, *complaint ? complaint : "it gave no answer");
    return answer;
}

static int by_start(const void *a, const void *b)
{
    const struct address_range *first = a;
    const struct address_range *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

static GArray *parse_memory(const char *answer)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("([0-9a-f]{16})-([0-9a-f]{16}) \\(prio -?\\d+, r[ao]md?\\)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GArray *ranges = g_array_new(false, false, sizeof(struct address_range));
    for (g_regex_match(pattern, answer, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *first = g_match_info_fetch(match, 1);
        g_autofree char *last = g_match_info_fetch(match, 2);
        struct address_range range = {g_ascii_strtoull(first, NULL, 16),
                                      g_ascii_strtoull(last, NULL, 16) + 1};
        g_array_append_val(ranges, range);
    }
    g_array_sort(ranges, by_start);
    /* Each of QEMU's views lists them again, and neighbours are one. */
    for (guint i = 1; i < ranges->len;) {
        struct address_range *range = &g_array_index(ranges, struct address_range, i);
        if (range->start > range[-1].end) {
            i++;
            continue;
        }
        range[-1].end = MAX(range[-1].end, range->end);
        g_array_remove_index(ranges, i);
    }
    return ranges;
}

struct board emulator_inspect(const char *name)
{
    g_autofree char *answer = ask_monitor(name, "info mtree -f\ninfo network\nquit\n");
    bool has_network = strstr(answer, "type=user") && strstr(answer, "type=nic");
    return (struct board){name, parse_memory(answer), has_network};
}
