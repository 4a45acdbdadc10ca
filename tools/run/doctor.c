/* SPDX-License-Identifier: MIT */
/* --doctor: tries each backend for real, and says what would mend the ones that fail. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/core_kinds.h"
#include "base/process.h"
#include "config.h"
#include "emulator.h"
#include "launch/launch.h"
#include "perf_diagnosis.h"
#include "run.h"
#include "tools/report/util/fmt.h"
#include "tools/waits/task.h"

static void print(const char *subject, const char *use, struct verdict verdict)
{
    printf("%-9s %s: %s\n", subject, verdict.problem ? "does not work" : "works",
           verdict.problem ? verdict.problem : use);
    if (verdict.problem && verdict.fix)
        printf("%-9s fix: %s\n", "", verdict.fix);
}

static struct verdict try_valgrind(void)
{
    static struct pp_launch launch;
    static const char rebuild[] = "sudo apt install valgrind, then rebuild and reinstall peakprof";
    if (!pp_launch_prepare(&launch, "/proc/self/exe"))
        return (struct verdict){launch.problem, rebuild};
    g_auto(GStrv) environment = g_environ_setenv(NULL, "VALGRIND_LIB", launch.tool_folder, true);
    g_auto(GStrv) options =
        g_strsplit("valgrind --tool=peakprof --quiet --vgdb=no /bin/true", " ", 0);
    g_free(options[0]);
    options[0] = g_strdup(launch.valgrind);
    static char *complaint;
    int status = -1;
    g_spawn_sync(NULL, options, environment, G_SPAWN_DEFAULT, NULL, NULL, NULL, &complaint, &status,
                 NULL);
    if (launch.problem[0] || status != 0)
        return (struct verdict){launch.problem[0] ? launch.problem
                                : complaint       ? g_strstrip(complaint)
                                                  : "the tool did not start",
                                rebuild};
    return (struct verdict){NULL, NULL};
}

enum native { CLOCK, PAPI, PERF, NATIVES };
static const char *const native_names[NATIVES] = {"clock", "papi", "perf"};

/* In a child, since the library decides once for each process. */
static G_GNUC_NORETURN void start_library(const char *backend)
{
    static const char *const places[] = {PP_TOOL_DIR_FROM_BIN "/../libpeakprof.so.1",
                                         "../lib/libpeakprof.so.1"};
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "PEAKPROF_"))
            unsetenv(*name);
    setenv(pp_setting_name(PP_SETTING_BACKEND), backend, true);
    setenv(pp_setting_name(PP_SETTING_TRY_PERF), "1", true);
    void *library = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places) && !library; i++) {
        g_autofree char *place = beside_self(places[i]);
        g_autofree char *path = g_canonicalize_filename(place, NULL);
        library = dlopen(path, RTLD_NOW);
    }
    void *address =
        dlsym(library ? library : dlopen("libpeakprof.so.1", RTLD_NOW), "peakprof_backend_name");
    const char *(*backend_name)(void) = NULL;
    memcpy(&backend_name, &address, sizeof(address));
    if (!backend_name)
        fputs("(libpeakprof.so.1 is not installed)", stderr);
    for (int i = 0; backend_name && i < NATIVES; i++)
        if (strcmp(backend_name(), native_names[i]) == 0)
            _exit(i);
    _exit(CLOCK);
}

enum { COMPLAINT_SIZE = 1024 };

/* Returns the wait status of `action`, which must exit. `complaint` must be all zero. */
static int try_in_child(void (*action)(const char *), const char *argument, char *complaint)
{
    int ends[2];
    if (pipe(ends) != 0)
        return -1;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        action(argument);
    }
    close(ends[1]);
    int status = -1;
    waitpid(child, &status, 0);
    if (read(ends[0], complaint, COMPLAINT_SIZE - 1) < 0)
        status = -1;
    close(ends[0]);
    return status;
}

/* What measures when `backend` is asked for, and the library's reason if that is another. */
static enum native try_library(const char *backend, const char **reason)
{
    char complaint[COMPLAINT_SIZE] = "";
    int status = try_in_child(start_library, backend, complaint);
    *reason = "the library did not start";
    /* It gives that in brackets. */
    const char *start = strchr(complaint, '(');
    const char *end = strrchr(complaint, ')');
    if (start && end > start)
        *reason = fmt("%.*s", (int)(end - start - 1), start + 1);
    return WIFEXITED(status) && WEXITSTATUS(status) < NATIVES ? WEXITSTATUS(status) : CLOCK;
}

static const char *mend_papi(const char *reason)
{
    if (strstr(reason, "without PAPI") || strstr(reason, "did not load"))
        return "sudo apt install libpapi-dev, then rebuild and reinstall peakprof";
    if (paranoid_level() > 2)
        return "sudo sysctl kernel.perf_event_paranoid=2, which PAPI needs even for root";
    return "none for cycles and instructions, which perf counts; for other events, install a PAPI "
           "and a libpfm4 that know this processor, and rebuild peakprof";
}

static struct verdict try_counters(enum native backend, struct verdict kernel)
{
    const char *reason = NULL;
    if (kernel.problem || try_library(native_names[backend], &reason) == backend)
        return kernel;
    return (struct verdict){reason, strstr(reason, "not installed") ? "install peakprof"
                                    : backend == PAPI               ? mend_papi(reason)
                                                                    : "see `dmesg | grep -i perf`"};
}

static void print_default(bool has_counters)
{
    const char *unused;
    enum native backend = has_counters ? try_library("auto", &unused) : CLOCK;
    printf("\nHere PEAKPROF_BACKEND=auto measures %s%s.\n",
           backend == CLOCK ? "elapsed ns, with the " : "cycles, with ",
           backend != CLOCK && pp_seccomp_filters()
               ? fmt("%s; under this seccomp filter, only through peakprof-run or with "
                     "PEAKPROF_TRY_PERF=1",
                     native_names[backend])
               : native_names[backend]);
}

static struct verdict try_live_folder(void)
{
    const char *folder = g_getenv(pp_setting_name(PP_SETTING_LIVE_DIR));
    return (struct verdict){access(folder && *folder ? folder : "/dev/shm", W_OK) == 0
                                ? NULL
                                : "its folder cannot be written, so a crash loses the capture",
                            "export PEAKPROF_LIVE_DIR=/tmp"};
}

static struct verdict try_waits(void)
{
    pid_t child = fork();
    if (child == 0) {
        pause();
        _exit(0);
    }
    bool is_seen = false;
    if (child > 0) {
        struct task task = task_of(child, child);
        enum task_state state = task_look(&task, &(struct system_call){0});
        is_seen = state == TASK_RUNNABLE || state == TASK_ASLEEP;
        task_close(&task);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    return (struct verdict){is_seen ? NULL : "/proc does not show what a child process waits for",
                            "sudo sysctl kernel.yama.ptrace_scope=1, or leave the sandbox"};
}

static G_GNUC_NORETURN void start_qemu(const char *board)
{
    emulator_inspect(board);
    _exit(0);
}

static struct verdict try_firmware(void)
{
    char complaint[COMPLAINT_SIZE] = "";
    if (try_in_child(start_qemu, DEFAULT_BOARD, complaint) == 0)
        return (struct verdict){NULL, NULL};
    /* After our own name come the problem and its remedy. */
    char *problem = strchr(g_strchomp(complaint), ' ');
    return (struct verdict){problem ? fmt("%s", problem + 1) : "QEMU did not start", NULL};
}

int run_doctor(void)
{
    struct verdict hardware = diagnose_hardware_events();
    struct verdict software = diagnose_software_events();
    struct pp_core_kinds kinds;
    pp_core_kinds_find(&kinds);
    print("valgrind", "exact instructions and call trees, with Valgrind " PP_VALGRIND_VERSION,
          try_valgrind());
    print("papi",
          kinds.count > 1 ? "real events, but on only one kind of core"
                          : "real cycles, instructions and other events",
          try_counters(PAPI, hardware));
    print("perf", "real cycles and instructions", try_counters(PERF, hardware));
    print("clock", "elapsed ns", (struct verdict){NULL, NULL});
    print("causes", "switches and page faults behind each native peak", software);
    print("waits", "where a native peak waited, under peakprof-run", try_waits());
    print("sampling", "PEAKPROF_SAMPLE_HZ", software);
    g_autofree char *hooks = find_hooks();
    print("hooks", "--function with a native backend",
          (struct verdict){
              hooks           ? NULL
              : PP_HAVE_HOOKS ? "their library is not installed"
                              : "peakprof was built without them",
              "on x86-64, sudo apt install libzydis-dev, then rebuild and reinstall peakprof"});
    print("firmware", "--target, under QEMU", try_firmware());
    print("live file", "the capture outlives a crash", try_live_folder());
    print_default(!hardware.problem);
    return 0;
}
