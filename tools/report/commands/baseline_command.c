/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "output.h"
#include "tools/report/check/check_views.h"
#include "tools/report/gate/baseline.h"
#include "tools/report/model/cases.h"
#include "tools/report/util/intern.h"
#include "tools/report/view/terminal.h"

enum { MAX_MEGABYTES = 256 };

/* NULL unless it is a text baseline. It may be a pipe, as from `git show`. */
static GString *read_text(const char *path)
{
    int fd = is_capture_file(path) ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    FILE *file = fd < 0 || fcntl(fd, F_SETFL, 0) != 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return NULL;
    char block[65536];
    size_t size = fread(block, 1, sizeof(block), file);
    GString *text = is_baseline_text(block, size) ? g_string_new(NULL) : NULL;
    for (; text && size && text->len >> 20 < MAX_MEGABYTES;
         size = fread(block, 1, sizeof(block), file))
        g_string_append_len(text, block, (gssize)size);
    fclose(file);
    return text;
}

struct capture *command_read_baseline(const char *path)
{
    g_autoptr(GString) text = read_text(path);
    if (!text)
        return command_read_by_case(path);
    if (text->len >> 20 >= MAX_MEGABYTES) {
        command_fail("%s: a baseline may have up to %d MB", path, MAX_MEGABYTES);
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    struct capture *baseline = baseline_from_text(text->str, text->len, &error);
    if (baseline)
        baseline->path = intern(path);
    else
        command_fail("%s: %s", path, error->message);
    return command_choose_case(baseline);
}

/* The text cannot say what its capture lacked, so it is made only from one that lacks nothing. */
static bool is_fit(const struct rules *rules)
{
    const struct capture *capture = rules->baseline;
    FOR_EACH (const char, name, rules->regions)
        if (!command_region(capture, name))
            return false;
    if (!capture->case_count)
        return !command_fail("%s cannot be a baseline: no region ran", capture->path);
    struct check *check = check_of_baseline(rules);
    FOR_EACH (const struct finding, finding, check->findings)
        command_fail("%s cannot be a baseline: %s%s", capture->path,
                     finding->region ? fmt("in region \"%s\", ", finding->region) : "",
                     finding->test == TEST_COMPLETE
                         ? "it is incomplete; --allow-incomplete takes what is there"
                         : finding->reason);
    bool fits = !check->findings->len;
    check_free(check);
    return fits;
}

static int save(const char *path, const GString *text)
{
    if (g_str_equal(path, "-")) {
        fwrite(text->str, 1, text->len, stdout);
        return 0;
    }
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (names_device(path) || (exists && !S_ISREG(status.st_mode)))
        return command_fail("cannot write %s: it is not a regular file; `-o -` is stdout", path);
    g_autoptr(GString) old = exists ? read_text(path) : NULL;
    if (exists && status.st_size && !old)
        return command_fail("cannot write %s: it exists and is not a text baseline; remove it, or "
                            "choose another name",
                            path);
    int problem = replace_file(path, 0666, text->str, text->len);
    return problem ? command_fail("cannot write %s: %s", path, g_strerror(problem)) : 0;
}

int baseline_command(int argc, char **argv)
{
    g_autofree char *output = NULL;
    g_auto(GStrv) names = NULL;
    gboolean allow_incomplete = false;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The file to write; - is stdout", "OUT"},
        {"region", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names, "Only this region; repeats", "NAME"},
        {"allow-incomplete", 0, 0, G_OPTION_ARG_NONE, &allow_incomplete,
         "Accept a process that died or still runs", NULL},
        G_OPTION_ENTRY_NULL};
    if (!command_parse(&argc, &argv, "-o OUT FILE",
                       "Writes what `check --baseline` needs of a capture, as text to commit.",
                       entries))
        return EXIT_BAD_INPUT;
    if (!output || argc != 2)
        return command_fail("usage: peakprof-report baseline -o OUT FILE; `peakprof-report merge` "
                            "makes one capture of many");
    g_autoptr(Capture) capture = command_read_by_case(argv[1]);
    if (!capture)
        return EXIT_BAD_INPUT;
    if (capture_lost_cases(capture))
        return command_fail("%s cannot be a baseline: it had no room to keep its cases apart; "
                            "measure the suite in smaller parts",
                            capture->path);
    if (capture_lacks_cases(capture))
        capture_make_one_case(capture, intern(""));
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    g_autoptr(GArray) budgets = g_array_new(false, false, sizeof(struct budget));
    for (char **name = names; name && *name; name++)
        g_ptr_array_add(regions, (void *)intern(*name));
    if (!is_fit(&(struct rules){.baseline = capture,
                                .budgets = budgets,
                                .regions = regions,
                                .allow_incomplete = allow_incomplete}))
        return EXIT_BAD_INPUT;
    g_autoptr(GString) text = baseline_to_text(capture, regions);
    print_warnings(stderr, capture->warnings);
    return save(output, text);
}
