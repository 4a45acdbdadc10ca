/* SPDX-License-Identifier: MIT */
#include "vg_backend.h"

#include <argz.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/message.h"
#include "config.h"
#include "launch/launch.h"
#include "launch/sanitizer.h"
#include "lib/stacks/loaded_files.h"
#include "recorder/capture/session.h"

#if PP_HAVE_VALGRIND_HEADER
#include <valgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_DO_CLIENT_REQUEST_EXPR(fallback, request, a, b, c, d, e)                          \
    ((void)(request), (void)(a), (void)(b), (void)(c), (void)(d), (fallback))
#endif

/* The linker defines these. */
extern PP_HIDDEN const char api_start[] __asm__("__start_peakprof_api");
extern PP_HIDDEN const char api_end[] __asm__("__stop_peakprof_api");

uintptr_t pp_vg_request_or(uintptr_t fallback, enum pp_request request, uintptr_t a, uintptr_t b,
                           uintptr_t c)
{
    return VALGRIND_DO_CLIENT_REQUEST_EXPR(fallback, request, a, b, c, 0, 0);
}

bool pp_vg_is_running(void)
{
    return RUNNING_ON_VALGRIND != 0;
}

bool pp_vg_is_launcher(void)
{
    struct stat own;
    struct stat launcher;
    return stat("/proc/self/exe", &own) == 0 && stat(pp_launch_valgrind(), &launcher) == 0 &&
           own.st_dev == launcher.st_dev && own.st_ino == launcher.st_ino;
}

enum pp_mode pp_vg_greet_tool(void)
{
    struct pp_greeting greeting = {.size = sizeof(greeting)};
    uintptr_t version = VALGRIND_DO_CLIENT_REQUEST_EXPR(0, PP_REQUEST_HELLO, api_start, api_end,
                                                        &greeting, PP_PROTOCOL_VERSION, 0);
    if (version == 0)
        return PP_MODE_UNDECIDED;
    if (version < PP_PROTOCOL_VERSION)
        pp_print("the Valgrind tool is older than this program's libpeakprof, so nothing is "
                 "measured; upgrade the tool, or relink the program against its library.");
    if (version != PP_PROTOCOL_VERSION) {
        pp_fall_back();
        return PP_MODE_OFF;
    }
    pp_session_add_metric(greeting.metric);
    return PP_MODE_TOOL;
}

__attribute__((destructor(101))) static void say_goodbye(void)
{
    if (PP_ACQUIRE(pp_mode) == PP_MODE_TOOL)
        PP_VG_REQUEST(PP_REQUEST_GOODBYE, 0, 0, 0);
}

/* While dlopen runs a library's constructors, its symbols are not global yet. */
bool pp_loaded_with_program(void)
{
    if (pp_module_is_program((uintptr_t)api_start))
        return true;
    void *program = dlopen(NULL, RTLD_NOW);
    return program && dlsym(program, "peakprof_region_get");
}

static bool is_program(const char *path, const char *program)
{
    char resolved[PATH_MAX];
    return path && realpath(path, resolved) && strcmp(resolved, program) == 0;
}

/* Valgrind makes argv[0] the name that it is given, so the original is kept where it works. */
static const char *name_to_run(const char *first_argument, const char *program)
{
    const char *executed = (const char *)getauxval(AT_EXECFN);
    if (!first_argument || !is_program(executed, program))
        return program;
    const char *slash = strrchr(executed, '/');
    const char *search_path = getenv("PATH");
    bool found_on_path =
        slash && search_path && strcmp(slash + 1, first_argument) == 0 &&
        strstr(search_path,
               pp_excerpt((struct pp_span){executed, (size_t)(slash - executed)}).text);
    return found_on_path ? first_argument : slash ? executed : program;
}

static size_t count_words(char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

/* After `ld.so OPTIONS ./app`, the loader has taken its own words out of the arguments. Returns the
 * words that the kernel got, which are never freed, if they are more; else `arguments`. */
static char **with_loader(char **arguments)
{
    FILE *file = getauxval(AT_BASE) ? NULL : fopen("/proc/self/cmdline", "re");
    if (!file)
        return arguments;
    char *words = NULL;
    size_t length = 0;
    char *word = NULL;
    size_t capacity = 0;
    while (getdelim(&word, &capacity, '\0', file) > 0 && argz_add(&words, &length, word) == 0)
        continue;
    free(word);
    fclose(file);
    size_t count = argz_count(words, length);
    char **all = count > count_words(arguments) ? calloc(count + 1, sizeof(*all)) : NULL;
    if (all)
        argz_extract(words, length, all);
    else
        free(words);
    return all ? all : arguments;
}

/* Valgrind refuses to run these. */
static bool is_privileged(const char *program)
{
    struct stat status;
    return (stat(program, &status) == 0 && status.st_mode & (S_ISUID | S_ISGID)) ||
           getxattr(program, "security.capability", NULL, 0) >= 0;
}

static void execute(const struct pp_launch *launch, const char *program, char **arguments)
{
    size_t options = 0;
    size_t count = count_words(arguments);
    while (pp_launch_options[options])
        options++;
    const char **command = calloc(options + count + 5, sizeof(*command));
    if (!command)
        return;
    const char **next = command;
    *next++ = launch->valgrind;
    *next++ = "--command-line-only=yes";
    next = mempcpy(next, pp_launch_options, options * sizeof(*next));
    *next++ = "--";
    *next++ = name_to_run(arguments[0], program);
    if (count)
        memcpy(next, arguments + 1, (count - 1) * sizeof(*next));
    setenv("VALGRIND_LIB", launch->tool_folder, 1);
    execv(launch->valgrind, (char **)(uintptr_t)command);
    unsetenv("VALGRIND_LIB");
    free(command);
}

const char *pp_vg_restart(char **arguments)
{
    static struct pp_launch launch;
    static char program[PATH_MAX];
    static char own_file[PP_PATH_SIZE];
    const char *sanitizer = pp_sanitizer_in_process();
    if (sanitizer)
        return sanitizer;
    if (!arguments || !pp_loaded_with_program())
        return "the library was loaded, or the setting made, after the program had started; run it "
               "with `peakprof-run --backend valgrind`";
    if (!realpath("/proc/self/exe", program))
        return "/proc is not mounted; run it with `peakprof-run --backend valgrind`";
    if (is_privileged(program))
        return "Valgrind cannot run a program that is set-id or has capabilities";
    pp_mapped_file((uintptr_t)api_start, own_file);
    if (!pp_launch_prepare(&launch, own_file))
        return launch.problem;
    if (launch.problem[0]) {
        pp_print("%s.", launch.problem);
        pp_fall_back();
    }
    char **command = with_loader(arguments);
    execute(&launch, program, command);
    pp_format(launch.problem, sizeof(launch.problem), "%s did not start: %s", launch.valgrind,
              strerror(errno));
    if (command != arguments)
        free(command);
    return launch.problem;
}
