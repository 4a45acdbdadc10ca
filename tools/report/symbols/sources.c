/* SPDX-License-Identifier: MIT */
#include "sources.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "binary.h"
#include "tools/report/util/intern.h"

enum { LARGEST_SOURCE = 64 << 20 };

static const char *binaries_root;
static char *const *source_folders;

void sources_configure(const char *sysroot, char *const *folders)
{
    binaries_root = sysroot;
    source_folders = folders;
}

static bool is_named_as_source(const char *path)
{
    static const char *const endings[] = {
        "c",   "h",   "cc",  "hh",  "cpp", "hpp", "cxx",  "hxx",  "c++", "h++", "inl",
        "inc", "ipp", "tcc", "tpp", "txx", "def", "cppm", "ixx",  "cu",  "cuh", "ino",
        "m",   "mm",  "s",   "asm", "rs",  "zig", "go",   "d",    "adb", "ads", "f",
        "f90", "f95", "f03", "for", "y",   "l",   "pyx",  "ispc", NULL};
    const char *dot = strrchr(path, '.');
    g_autofree char *ending = g_ascii_strdown(dot ? dot + 1 : "", -1);
    return g_strv_contains(endings, ending);
}

/* With its links resolved, for free(); NULL unless it is a file. */
static char *real_file(const char *path)
{
    char *real = realpath(path, NULL);
    if (real && !g_file_test(real, G_FILE_TEST_IS_REGULAR))
        g_clear_pointer(&real, free);
    return real;
}

/* By the longest end of its path that is there. */
static char *find_in_folder(const char *folder, const char *file)
{
    g_autofree char *root = realpath(folder, NULL);
    g_autofree char *inside = g_build_filename(root ? root : folder, "/", NULL);
    for (const char *end = file; end; end = strchr(end + 1, '/')) {
        g_autofree char *path = g_build_filename(inside, end, NULL);
        g_autofree char *real = real_file(path);
        if (real && g_str_has_prefix(real, inside))
            return g_steal_pointer(&real);
    }
    return NULL;
}

/* By any route, such as /dev/fd/../cwd. */
static bool leads_through_proc(const char *path)
{
    for (const char *end = path; (end = strchr(end + 1, '/'));) {
        g_autofree char *folder = g_strndup(path, (size_t)(end - path));
        struct statfs system;
        if (statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            return true;
    }
    return false;
}

/* Another user's binary vouches only for that user's files. */
static bool may_vouch(const struct module *module, const struct stat *source)
{
    struct stat binary;
    return stat(module->path, &binary) == 0 &&
           (binary.st_uid == 0 || binary.st_uid == geteuid() || binary.st_uid == source->st_uid);
}

static bool binary_names(const char *file, const struct location *place)
{
    const char *problem = NULL;
    /* Through /proc a capture could name a binary that came with it, wherever that was unpacked. */
    if (!place->module || place->module->path[0] != '/' || leads_through_proc(place->module->path))
        return false;
    struct binary *binary = binary_open(place->module, binaries_root, &problem);
    const struct stack *frames =
        binary ? binary_frames(binary, place->address, place->function) : NULL;
    for (size_t i = 0; frames && i < frames->count; i++)
        if (frames->frames[i].file == file)
            return true;
    return false;
}

static GPtrArray *read_lines(const char *path)
{
    char *text = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &text, &size, NULL))
        return NULL;
    GPtrArray *lines = g_ptr_array_new();
    char *line = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
    /* As compilers count them: a line ends with LF, CR LF or CR. */
    for (char *at = line; at < text + size; at++) {
        if (*at != '\n' && *at != '\r')
            continue;
        bool is_pair = at[0] == '\r' && at[1] == '\n';
        *at = '\0';
        g_ptr_array_add(lines, line);
        line = (at += is_pair) + 1;
    }
    if (*line)
        g_ptr_array_add(lines, line);
    if (lines->len == 0)
        g_free(text);
    return lines;
}

/* 0 if unknown. A capture has the time only of a binary with no build-id. */
static uint64_t time_of_binary(const struct module *module)
{
    const char *problem = NULL;
    g_autofree char *path = g_strconcat(binaries_root ? binaries_root : "", module->path, NULL);
    struct stat status;
    return binary_open(module, binaries_root, &problem) && stat(path, &status) == 0
               ? time_of_change(&status)
               : module->modified;
}

static struct source unread(const char *why)
{
    return (struct source){intern_format("%s; --source-dir names a folder of sources", why), NULL};
}

static struct source load(const char *file, const struct location *place)
{
    g_autofree char *path = NULL;
    for (char *const *folder = source_folders; folder && *folder && !path; folder++)
        path = find_in_folder(*folder, file);
    bool is_in_named_folder = path != NULL;
    if (!path && !binary_names(file, place))
        return unread("is not read, since the binary that ran is not here to vouch for it");
    /* A binary from another machine speaks only of that machine's files. */
    if (!path)
        path = binaries_root ? find_in_folder(binaries_root, file) : real_file(file);
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return unread(binaries_root ? "is missing under --sysroot" : "is missing");
    if (!is_in_named_folder && !binaries_root && !may_vouch(place->module, &status))
        return unread("is not read, since the binary that names it is another user's");
    if (!is_named_as_source(path))
        return (struct source){"is not read, since its name is not that of a source file", NULL};
    if (status.st_size > LARGEST_SOURCE)
        return (struct source){"is not read, since it has over 64 MiB", NULL};
    GPtrArray *lines = read_lines(path);
    uint64_t built = place->module ? time_of_binary(place->module) : 0;
    bool is_newer = built && time_of_change(&status) > built;
    return (struct source){!lines     ? "cannot be read"
                           : is_newer ? "is newer than the binary, so its lines may have moved"
                                      : NULL,
                           lines};
}

const struct source *source_find(const char *file, const struct location *place)
{
    static GHashTable *sources;
    const char *key = intern_format("%p %s", (const void *)place->module, file);
    struct source *source = g_hash_table_lookup(intern_cache(&sources, g_free), key);
    if (!source) {
        source = g_new(struct source, 1);
        *source = load(file, place);
        g_hash_table_insert(sources, (void *)key, source);
    }
    return source;
}

const char *source_line(const struct frame *frame, const struct location *place)
{
    const struct source *source = frame->file && place ? source_find(frame->file, place) : NULL;
    return source && !source->problem && frame->line - 1 < source->lines->len
               ? source->lines->pdata[frame->line - 1]
               : NULL;
}
