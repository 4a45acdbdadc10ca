/* SPDX-License-Identifier: MIT */
/* What the parts of peakprof-run share. */
#ifndef PP_RUN_H
#define PP_RUN_H

#include <sys/types.h>

#include "settings/table.h"
#include "tools/report/commands/command.h"
#include "tools/waits/watcher.h"

enum { EXIT_USAGE = 2, EXIT_NO_CAPTURE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct request {
    char **command;
    char **functions; /* NULL if there are none */
    GPtrArray *tags;  /* struct tag_expression */
    char *hooks;      /* the library to preload, or NULL */
    int hooks_file;   /* the same, if LD_PRELOAD cannot name it; else -1 */
    bool is_unhookable;
    const char *backend; /* NULL leaves it to the environment */
    bool under_tool;
    bool ignores_waits;
    int input; /* descriptors for the program, or -1 for ours */
    int output;
};

void notify(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* signals.c */
/* Holds back every signal, from now until exit. */
void take_signals(void);
/* In a child that is about to become the program. */
void give_signals_back(void);
/* Passes signals on until the program ends; returns its wait status. Starts `watcher` unless it is
 * NULL. */
int stand_in_for(pid_t program, struct watcher *watcher);
bool user_ended_program(void);

/* older.c */
void expect_capture_at(const char *path);
void move_older_captures_aside(void);

/* own_files.c */
/* A file of ours, by its path from this program's folder. */
char *beside_self(const char *path);
/* The path of a file of PEAKPROF_TOOL_DIR, or NULL. `in_build` is its folder before installing. */
char *find_tool_file(const char *name, const char *in_build);

/* process.c */
G_GNUC_NORETURN void fail(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Ends a run that wrote no capture; returns the wait status to exit with, which is never 0. */
int without_capture(int wait_status);
/* Runs the command to its end, passing signals on; returns its wait status. */
int run_program(char **command, char **environment, int input, int output, struct watcher *watcher);
G_GNUC_NORETURN void exit_like(int wait_status);
/* The report's work is done in a child, so that the program's exit status outlives a lack of
 * memory, and so that its next run inherits nothing that libdw opened. Output goes to stderr. */
pid_t fork_for_report(void);
/* Waits for it. `child` may be -1. */
bool has_succeeded(pid_t child);
/* Runs one of the report's commands in such a child. `arguments` start with its name. */
bool run_report(int (*command)(int argc, char **argv), const char *const *arguments);
/* Any of them may be the real program, behind taskset, mpirun or sh -c. */
GStrv command_words(char **command);
/* Of int; one of them was the listing's own, and is closed. */
GArray *open_descriptors(void);
/* Closes every descriptor above the standard ones but these. */
void close_all_but(const int *kept, size_t count);

/* preload.c */
/* Their path, or NULL. */
char *find_hooks(void);
/* Exits if there are none, and tells if the program cannot take them. */
void prepare_hooks(struct request *request);
/* NULL if the loader takes the hooks into that program. */
const char *why_not_preloaded(const char *path);
char **preload_hooks(char **environment, const struct request *request, pid_t planner);

/* planning.c */
struct result;

struct planning {
    pid_t pid;
    int alive;
};

/* Exits if one of them fits none of the functions. */
void require_tags_to_fit(const struct request *request);
/* Does nothing for a run with no --function. */
struct planning planning_start(const struct request *request, struct result *result);
void planning_stop(struct planning planning, bool run_goes_on);

/* measure.c */
/* Valgrind's command line up to the program, or an exit. Sets VALGRIND_LIB. */
GPtrArray *tool_command(char ***environment);
/* Exits unless a capture may be written there. */
void require_capture_path(const char *path);
/* Runs the program and leaves its processes' captures merged in `*path`, which may be renamed; it
 * is NULL if there were none. `settings` are NAME=VALUE. Returns the wait status to exit with. */
int measure(const struct request *request, char **path, const char *const *settings);

int run_comparison(struct request *request, char *path);
/* Says why each of `functions` that is no region of `capture` matched nothing in `parts`. */
void explain_unmatched(char **functions, const char *capture, GPtrArray *parts);
/* The same for one file, and before its run if `capture` is NULL. True if all match. */
bool explain_unmatched_in(const char *file, char **functions, const char *capture);
int run_doctor(void);

#endif
