/* SPDX-License-Identifier: MIT */
/* --doctor: tries each backend for real, and says what would mend the ones that fail. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "launch/launch.h"
#include "run.h"

struct verdict {
    const char *problem; /* NULL if it works */
    const char *fix;
};

static void print(const char *subject, const char *use, struct verdict verdict)
{
    printf("%-9s %s: %s\n", subject, verdict.problem ? "does not work" : "works",
           verdict.problem ? verdict.problem : use);
    if (verdict.problem)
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

static struct verdict try_event(uint32_t type, uint64_t config)
{
    struct perf_event_attr event = {.size = sizeof(event),
                                    .type = type,
                                    .config = config,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    long fd = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    int error = errno;
    if (fd >= 0) {
        close((int)fd);
        return (struct verdict){NULL, NULL};
    }
    g_autofree char *level = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &level, NULL, NULL);
    bool denied = error == EACCES || error == EPERM;
    if (denied && level && g_ascii_strtoll(level, NULL, 10) > 2)
        return (struct verdict){"kernel.perf_event_paranoid is above 2",
                                "sudo sysctl kernel.perf_event_paranoid=2"};
    if (denied || error == ENOSYS)
        return (struct verdict){"perf_event is blocked, as by a container's seccomp policy",
                                "docker run --cap-add PERFMON ..., or run outside the sandbox"};
    return (struct verdict){
        "no hardware counters (no PMU), as on most virtual machines",
        "use a physical machine, or give this one a PMU (qemu -cpu host,pmu=on)"};
}

/* In a child, since the library decides once for each process. */
static G_GNUC_NORETURN void start_library(void)
{
    static const char *const places[] = {PP_TOOL_DIR_FROM_BIN "/../libpeakprof.so.1",
                                         "../lib/libpeakprof.so.1"};
    clearenv();
    setenv(pp_setting_name(PP_SETTING_BACKEND), "papi", true);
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
    _exit(backend_name && strcmp(backend_name(), "papi") == 0 ? 0 : 1);
}

static struct verdict try_papi(void)
{
    static char complaint[1024];
    struct verdict kernel = try_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    int ends[2];
    if (kernel.problem || pipe(ends) != 0)
        return kernel;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        start_library();
    }
    close(ends[1]);
    int status = -1;
    waitpid(child, &status, 0);
    bool complained = read(ends[0], complaint, sizeof(complaint) - 1) > 0;
    close(ends[0]);
    if (status == 0)
        return kernel;
    /* The library gives its reason in brackets. */
    char *reason = strchr(complaint, '(');
    char *end = strrchr(complaint, ')');
    if (end)
        *end = '\0';
    bool is_absent = strstr(complaint, "without PAPI") || strstr(complaint, "did not load") ||
                     strstr(complaint, "not installed");
    return (struct verdict){
        complained && reason ? reason + 1 : "PAPI did not start",
        is_absent ? "sudo apt install libpapi-dev, then rebuild and reinstall peakprof"
                  : "the kernel counts cycles but this PAPI does not know the processor; install a "
                    "newer PAPI and libpfm4, or try PEAKPROF_EVENTS=perf::CYCLES"};
}

static struct verdict try_live_folder(void)
{
    const char *folder = g_getenv(pp_setting_name(PP_SETTING_LIVE_DIR));
    return (struct verdict){access(folder && *folder ? folder : "/dev/shm", W_OK) == 0
                                ? NULL
                                : "its folder cannot be written, so a crash loses the capture",
                            "export PEAKPROF_LIVE_DIR=/tmp"};
}

int run_doctor(void)
{
    struct verdict papi = try_papi();
    struct verdict software = try_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    print("valgrind", "exact instructions and call trees, with Valgrind " PP_VALGRIND_VERSION,
          try_valgrind());
    print("papi", "real cycles and instructions", papi);
    print("clock", "elapsed ns", (struct verdict){NULL, NULL});
    print("causes", "switches and page faults behind each native peak", software);
    print("sampling", "PEAKPROF_SAMPLE_HZ", software);
    g_autofree char *hooks = find_hooks();
    print("hooks", "--function with a native backend",
          (struct verdict){
              hooks           ? NULL
              : PP_HAVE_HOOKS ? "their library is not installed"
                              : "peakprof was built without them",
              "on x86-64, sudo apt install libzydis-dev, then rebuild and reinstall peakprof"});
    print("live file", "the capture outlives a crash", try_live_folder());
    printf("\nHere PEAKPROF_BACKEND=auto measures %s.\n",
           papi.problem ? "elapsed ns, with the clock" : "cycles, with papi");
    return 0;
}
