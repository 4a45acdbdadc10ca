/* SPDX-License-Identifier: MIT */
/* Reads captures. Each subcommand lives in report/commands/. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "tools/report/commands/command.h"
#include "tools/report/commands/output.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *purpose;
} commands[] = {
    {"show", show_command, "the worst iterations and their reasons (the default)"},
    {"annotate", annotate_command, "the source, with a peak's cost beside each line"},
    {"compare", compare_command, "whether the code or the machine caused each real peak"},
    {"check", check_command, "fail if a worst case passed its budget or its baseline"},
    {"baseline", baseline_command, "write a baseline as text, to commit and review"},
    {"merge", merge_command, "add captures up, or make one that outlives its binaries"},
    {"export", export_command, "write a web page, a table, or another profiler's format"},
    {"watch", watch_command, "follow a running program"},
};

static int print_help(void)
{
    puts("Usage: peakprof-report [COMMAND] [OPTION]... [FILE]...\n");
    for (size_t i = 0; i < PP_COUNT(commands); i++)
        printf("  %-10s%s\n", commands[i].name, commands[i].purpose);
    puts("\nWith no FILE, the newest capture in this folder is read.\n"
         "`peakprof-report COMMAND --help` lists a command's options.\n"
         "Exit status: 0, 1 if a check fails, 2 for bad usage or input.");
    return 0;
}

static int run(int argc, char **argv)
{
    static char default_name[] = "show";
    const char *first = argc > 1 ? argv[1] : "";
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)
        return print_help();
    if (strcmp(first, "--version") == 0)
        return puts("peakprof-report " PP_VERSION) < 0;
    for (size_t i = 0; i < PP_COUNT(commands); i++)
        if (strcmp(first, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    if (argc > 2 && first[0] != '-' && !g_file_test(first, G_FILE_TEST_EXISTS) &&
        !g_file_test(first, G_FILE_TEST_IS_SYMLINK))
        return command_fail("\"%s\" is neither a command nor a file; see `peakprof-report --help`",
                            first);
    argv[0] = default_name;
    return show_command(argc, argv);
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    /* Past `ulimit -f`, a write fails and is reported like any other. */
    signal(SIGXFSZ, SIG_IGN);
    /* For GLib's help text. Numbers are written the same in every locale. */
    setlocale(LC_CTYPE, "");
    return command_finish(run(argc, argv));
}
