/* SPDX-License-Identifier: MIT */
/* --compare: a native run, then one under Valgrind that keeps the real peaks' iterations whole. */
#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run.h"
#include "settings/settings.h"

/* Enough pairs for a correlation, in about 4 MB for each region and thread. */
#define DEFAULT_LOG "20000"

static struct {
    int copy;
    int to_program;
} spool;

static void *relay_input(void *unused)
{
    (void)unused;
    char block[16384];
    ssize_t size;
    while ((size = read(STDIN_FILENO, block, sizeof(block))) > 0 &&
           write(spool.copy, block, (size_t)size) == size &&
           write(spool.to_program, block, (size_t)size) == size) {
    }
    close(spool.to_program);
    return NULL;
}

/* Both runs must read the same input, and a pipe can be read only once. */
static int start_spooling(void)
{
    struct stat input;
    int ends[2];
    if (fstat(STDIN_FILENO, &input) != 0 || !(S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)) ||
        (spool.copy = memfd_create("input", MFD_CLOEXEC)) < 0 ||
        !g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
        return -1;
    spool.to_program = ends[1];
    g_thread_unref(g_thread_new("input", relay_input, NULL));
    return ends[0];
}

static int reopen_spool(void)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", spool.copy);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Escapes what would end an entry or a name, or be trimmed from it. */
static void append_name(GString *setting, const char *name, char end)
{
    for (; *name; name++)
        if (strchr(",;@", *name) || g_ascii_isspace(*name))
            g_string_append_printf(setting, "\\x%02x", (unsigned)*name);
        else
            g_string_append_c(setting, *name);
    g_string_append_c(setting, end);
}

static char *keep_setting(const char *real)
{
    /* The kernel refuses a longer variable. */
    enum { MAX_BYTES = 100000 };
    g_autoptr(Capture) capture = command_read_by_case(real);
    GString *setting = g_string_new("PEAKPROF_KEEP=");
    unsigned count = 0;
    bool full = false;
    for (guint i = 0; capture && i < capture->regions->len; i++) {
        const struct region *region = capture->regions->pdata[i];
        g_autoptr(GPtrArray) peaks = g_ptr_array_copy(region->peaks, NULL, NULL);
        g_ptr_array_extend(peaks, region->kept, NULL, NULL);
        FOR_EACH (const struct peak, peak, peaks) {
            if (++count > PP_MAX_KEPT || full)
                continue;
            gsize start = setting->len;
            append_name(setting, region->name, '@');
            append_name(setting, peak->thread_name, ':');
            g_string_append_printf(setting, "%" G_GUINT64_FORMAT ",", peak->iteration);
            if (setting->len >= MAX_BYTES) {
                g_string_truncate(setting, start);
                full = true;
            }
        }
    }
    if (count > PP_MAX_KEPT || full)
        notify("there are too many real peaks (%u) to keep a tree for each; lower PEAKPROF_PEAKS.",
               count);
    return g_string_free(setting, false);
}

int run_comparison(struct request *request, char *path)
{
    /* Better to learn now that the second run cannot start. */
    g_auto(GStrv) unused = g_get_environ();
    g_ptr_array_unref(tool_command(&unused));

    g_autofree char *real = path;
    g_autofree char *deterministic = g_strconcat(real, ".valgrind", NULL);
    require_capture_path(deterministic);
    const char *log = g_getenv(pp_setting_name(PP_SETTING_LOG));
    g_autofree char *log_setting =
        g_strconcat("PEAKPROF_LOG=", log && *log ? log : DEFAULT_LOG, NULL);
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    request->input = start_spooling();
    /* Each run is spared the other's settings, which it would warn of. */
    const char *native_settings[] = {log_setting, "PEAKPROF_MODEL=", "PEAKPROF_CACHE=", NULL};
    int status = measure(request, &real, native_settings);
    if (!real)
        return status;
    if (WIFSIGNALED(status) || user_ended_program()) {
        notify("the program was ended by a signal, so it is not run again.");
        expect_capture_at(deterministic);
        move_older_captures_aside();
        run_report(show_command, (const char *[]){"show", "--", real, NULL});
        return status;
    }

    notify("running it again under Valgrind, with its output hidden.");
    if (request->input >= 0)
        request->input = reopen_spool();
    else
        lseek(STDIN_FILENO, input_start, SEEK_SET);
    request->output = open("/dev/null", O_WRONLY | O_CLOEXEC);
    request->under_tool = true;
    request->backend = "valgrind";
    g_autofree char *keep = keep_setting(real);
    g_free(deterministic);
    deterministic = g_strconcat(real, ".valgrind", NULL);
    const char *tool_settings[] = {log_setting, keep,
                                   "PEAKPROF_EVENTS=", "PEAKPROF_SAMPLE_HZ=", NULL};
    int second_status = measure(request, &deterministic, tool_settings);
    if (!deterministic)
        return status ? status : second_status;
    if (second_status != status)
        notify("the program ended differently under Valgrind.");
    run_report(compare_command, (const char *[]){"compare", "--", deterministic, real, NULL});
    notify("wrote %s and %s.", real, deterministic);
    return WIFSIGNALED(second_status) && user_ended_program() ? second_status : status;
}
