/* SPDX-License-Identifier: MIT */
/* What the subcommands share. Each gets its own name as argv[0] and returns the exit status. */
#ifndef REPORT_COMMAND_H
#define REPORT_COMMAND_H

#include "tools/report/model/model.h"

enum { EXIT_CHECK_FAILED = 1, EXIT_BAD_INPUT = 2 };

/* Set by --sysroot, or NULL. */
extern char *command_sysroot;

/* Parses `entries`, the shared options and --help, and leaves the operands in argv[1..]. Like all
 * below, it has printed the reason when it fails. Use G_OPTION_ARG_FILENAME for strings: it keeps
 * bytes. */
bool command_parse(int *argc, char ***argv, const char *operands, const char *summary,
                   const GOptionEntry *entries);
/* Prints "peakprof-report: ..." with unsafe bytes escaped, and returns EXIT_BAD_INPUT. */
int command_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Flushes stdout. Returns `status`, unless that fails. */
int command_finish(int status);
/* The index of `value` in the NULL-ended `choices`, in any letter case: 0 for NULL, -1 if none. */
int command_choose(const char *option, const char *value, const char *const *choices);
/* A NULL `path` is the newest capture in the folder. */
struct capture *command_read_by_case(const char *path);
/* The same, with a region's cases added up. */
struct capture *command_read(const char *path);
/* Keeps it until the process ends, since freeing a large one takes a while. Returns it. */
struct capture *command_keep(struct capture *capture);
/* Takes `capture`, which may be NULL, and leaves only what --case names. */
struct capture *command_choose_case(struct capture *capture);
/* baseline_command.c. A capture by case, or a text baseline. */
struct capture *command_read_baseline(const char *path);
/* merge_command.c. The packed sum of those captures, or NULL. `output` is only for a message. */
GBytes *command_merge(char **paths, guint count, const char *output);
const struct region *command_region(const struct capture *capture, const char *name);
enum { NO_RANK = INT_MIN };
/* Of --peak and --miss. */
bool command_check_ranks(int peak, int miss);

int show_command(int argc, char **argv);
int annotate_command(int argc, char **argv);
int compare_command(int argc, char **argv);
int check_command(int argc, char **argv);
int baseline_command(int argc, char **argv);
int merge_command(int argc, char **argv);
int export_command(int argc, char **argv);
int watch_command(int argc, char **argv);

#endif
