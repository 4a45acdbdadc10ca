/* SPDX-License-Identifier: MIT */
#include "test_case.h"

#include "base/host.h"
#include "base/process.h"
#include "settings.h"

enum { DIGEST_ROOM = sizeof("#12345678") };

static struct {
    char program[PP_CASE_SIZE - DIGEST_ROOM];
    char home[PP_PATH_SIZE]; /* the program's path, or the working folder's if that is relative */
    size_t words;            /* with the program's name */
    uint64_t digest;
    uint64_t verbatim;       /* a digest with no part of a path left out */
    char word[PP_PATH_SIZE]; /* so far; a longer one goes in by pieces */
    size_t length;
    uint64_t last_folder; /* a hash; a glob gives thousands of files in one */
    size_t last_root;
} command;

static struct {
    uint64_t digest; /* a sum, as the order of variables means nothing */
    uint64_t variable;
    size_t length;
    bool is_foreign; /* ours differ from one run to the next */
} environment;

static void add(struct pp_span text)
{
    command.digest = pp_hash_step(command.digest + 1, pp_hash_text(text));
}

static bool has_entry(struct pp_span folder, const char *name)
{
    static char path[2 * PP_PATH_SIZE];
    struct pp_file_info info;
    pp_copy(path, PP_PATH_SIZE, folder);
    size_t length = pp_length(path, PP_PATH_SIZE);
    path[length] = '/';
    pp_copy(path + length + 1, PP_PATH_SIZE - 1, pp_span_of(name));
    return pp_file_inspect(-1, path, &info) == 0;
}

static struct pp_span without_last_slashes(struct pp_span path)
{
    while (path.length && path.start[path.length - 1] == '/')
        path.length--;
    return path;
}

static struct pp_span folder_of(struct pp_span path)
{
    path.length -= pp_path_name(path).length;
    return without_last_slashes(path);
}

static bool holds_temporary_files(struct pp_span folder)
{
    struct pp_span chosen = without_last_slashes(pp_span_of(pp_host_getenv("TMPDIR")));
    return pp_equals(folder, "/tmp") || pp_equals(folder, "/var/tmp") ||
           pp_equals(folder, "/dev/shm") ||
           (folder.length == chosen.length &&
            pp_same_bytes(folder.start, chosen.start, folder.length));
}

static bool has_any(struct pp_span folder, const char *const *names)
{
    while (*names && !has_entry(folder, *names))
        names++;
    return *names != NULL;
}

static bool holds_program(struct pp_span folder)
{
    return pp_length(command.home, sizeof(command.home)) > folder.length &&
           command.home[folder.length] == '/' &&
           pp_same_bytes(command.home, folder.start, folder.length);
}

/* The length of the top folder of sources or of a build, from `folder` upwards; or 0. The files of
 * a build system stand in subfolders too, whose names may be all that tells two tests apart. */
static size_t project_length(struct pp_span folder)
{
    static const char *const tops[] = {".git", "CMakeCache.txt", "build.ninja", "config.status",
                                       NULL};
    static const char *const marks[] = {"CMakeLists.txt", "meson.build", "Makefile", NULL};
    if (pp_hash_text(folder) == command.last_folder)
        return command.last_root;
    command.last_folder = pp_hash_text(folder);
    command.last_root = 0;
    for (; folder.length && !holds_temporary_files(folder); folder = folder_of(folder)) {
        bool is_marked = has_any(folder, marks);
        if ((is_marked && holds_program(folder)) || has_any(folder, tops))
            return command.last_root = folder.length;
        if (is_marked)
            command.last_root = folder.length;
    }
    return command.last_root;
}

static bool is_below_temporary_folder(struct pp_span path)
{
    while (path.length && !holds_temporary_files(path))
        path = folder_of(path);
    return path.length != 0;
}

/* As mktemp, Python and Rust make them; not "tmpl_small.txt". */
static bool is_temporary_name(struct pp_span name)
{
    static const char *const forms[] = {"tmp.XXXXXXXXXX", "tmp.XXXXXX", "tmpXXXXXXXX", "tmpXXXXXX",
                                        ".tmpXXXXXX"};
    for (size_t i = 0; i < PP_COUNT(forms); i++) {
        const char *form = forms[i];
        size_t at = 0;
        while (form[at] && at < name.length &&
               (form[at] == 'X' ? name.start[at] != '.' : name.start[at] == form[at]))
            at++;
        if (!form[at] && (at == name.length || name.start[at] == '.'))
            return true;
    }
    return false;
}

/* What mkstemp() makes has no short extension. */
static bool has_extension(struct pp_span name)
{
    struct pp_span extension;
    return pp_split_last(name, '.', &name, &extension) && extension.length < sizeof("XXXXXX") - 1;
}

/* Only what is the same in another checkout, and in the next run. */
static void add_path(struct pp_span path)
{
    path = without_last_slashes(path);
    bool is_folder = has_entry(path, ".");
    size_t root = project_length(is_folder ? path : folder_of(path));
    struct pp_span rest = root ? pp_skip(path, root) : pp_path_name(path);
    if (!root && (is_folder ? is_below_temporary_folder(path) || holds_program(path)
                            : holds_temporary_files(folder_of(path)) && !has_extension(rest)))
        return;
    while (rest.length) {
        struct pp_span name = pp_split(&rest, "/");
        if (name.length && !is_temporary_name(name))
            add(name);
    }
}

/* As in /a/b, --in=/a/b, -I/a/b, load('/a/b'), file:///a/b and ../a/b; not in another URL, or in
 * /api/users. */
static bool starts_path(struct pp_span word, size_t at)
{
    enum { SCHEME = sizeof("file://") - 1 };
    struct pp_span rest = pp_skip(word, at);
    int before = at ? word.start[at - 1] : '=';
    if (before != '=' && before != ':' && before != ',' && before != ';' && before != '@' &&
        before != ' ' && before != '\'' && before != '"' && !(at == 2 && word.start[0] == '-') &&
        !(at >= SCHEME && pp_has_prefix(pp_skip(word, at - SCHEME), "file://")))
        return false;
    if (rest.start[0] != '/')
        return pp_has_prefix(rest, "../");
    rest = pp_skip(rest, 1);
    size_t top = pp_split(&rest, "/").length;
    return top && has_entry((struct pp_span){word.start + at, top + 1}, ".");
}

/* A path may have spaces, but ends where a word goes on with another one or an option. */
static size_t path_length(struct pp_span word, int before)
{
    size_t length = 0;
    for (; length < word.length; length++) {
        char byte = word.start[length];
        struct pp_span rest = pp_skip(word, length);
        if (byte == ':' || byte == ',' || byte == ';' ||
            (byte == before && (byte == '\'' || byte == '"')) || pp_has_prefix(rest, " /") ||
            (pp_has_prefix(rest, " -") && !pp_has_prefix(rest, " - ")))
            break;
    }
    return length;
}

static void add_argument(struct pp_span word)
{
    for (size_t at = 0; at < word.length;) {
        if (!starts_path(word, at)) {
            at++;
            continue;
        }
        add((struct pp_span){word.start, at});
        size_t length = path_length(pp_skip(word, at), at ? word.start[at - 1] : 0);
        add_path((struct pp_span){word.start + at, length});
        word = pp_skip(word, at + length);
        at = 0;
    }
    add(word);
}

static void note_program(struct pp_span path)
{
    pp_copy(command.program, sizeof(command.program), pp_path_name(path));
    if (pp_has_prefix(path, "/")) {
        pp_copy(command.home, sizeof(command.home), path);
        return;
    }
    pp_working_folder(command.home);
    size_t length = pp_length(command.home, sizeof(command.home) - 1);
    pp_copy(command.home + length, sizeof(command.home) - length, pp_span_of("/"));
}

static void take(char byte)
{
    if (byte)
        command.word[command.length++] = byte;
    if (byte && command.length < sizeof(command.word))
        return;
    struct pp_span word = {command.word, command.length};
    command.verbatim = pp_hash_step(command.verbatim + 1, pp_hash_text(word));
    if (command.words++)
        add_argument(word);
    else
        note_program(word);
    command.length = 0;
}

void pp_case_note_arguments(char *const *arguments)
{
    for (; *arguments; arguments++) {
        for (const char *byte = *arguments; *byte; byte++)
            take(*byte);
        take('\0');
    }
}

static void read_bytes(const char *path, void (*use)(char byte))
{
    char block[256];
    int fd = pp_file_open(path, PP_OPEN_READ);
    if (fd < 0)
        return;
    for (long size; (size = pp_file_read(fd, block, sizeof(block))) > 0;)
        for (long i = 0; i < size; i++)
            use(block[i]);
    pp_file_close(fd);
}

void pp_case_note_command_line(void)
{
    read_bytes("/proc/self/cmdline", take);
}

static void append_digest(char *name, uint64_t digest)
{
    name += pp_length(name, PP_CASE_SIZE - DIGEST_ROOM);
    *name++ = '#';
    for (int shift = 28; shift >= 0; shift -= 4)
        *name++ = "0123456789abcdef"[digest >> shift & 15];
    *name = '\0';
}

void pp_case_name(char name[PP_CASE_SIZE])
{
    struct pp_span given = pp_setting_typed(PP_SETTING_CASE);
    if (!pp_copy(name, PP_CASE_SIZE, given.length ? given : pp_span_of(command.program)))
        append_digest(name, pp_hash_text(given));
    else if (!given.length && command.words > 1)
        append_digest(name, command.digest);
}

static void take_of_environment(char byte)
{
    static const char ours[] = "PEAKPROF_";
    if (environment.length < sizeof(ours) - 1)
        environment.is_foreign |= byte != ours[environment.length++];
    environment.variable = pp_hash_step(environment.variable + 1, (uint8_t)byte);
    if (byte)
        return;
    environment.digest += environment.is_foreign ? environment.variable : 0;
    environment.variable = environment.length = environment.is_foreign = 0;
}

uint64_t pp_case_variant(void)
{
    if (pp_setting_typed(PP_SETTING_CASE).length)
        return 0;
    static char folder[PP_PATH_SIZE];
    struct pp_file_info input;
    pp_working_folder(folder);
    pp_file_inspect(0, NULL, &input);
    environment.digest = 0;
    read_bytes("/proc/self/environ", take_of_environment);
    /* Each test may find the same file, or inode, written anew. */
    bool is_file = input.kind == PP_FILE_REGULAR;
    uint64_t parts[] = {environment.digest, pp_hash_text(pp_span_of(folder)),
                        is_file ? input.identity : 0, is_file ? input.modified : 0};
    uint64_t digest = command.verbatim;
    for (size_t i = 0; i < PP_COUNT(parts); i++)
        digest = pp_hash_step(digest + 1, parts[i]);
    return digest | 1;
}

uint64_t pp_case_variant_with_input(uint64_t variant)
{
    struct pp_file_info input;
    pp_file_inspect(0, NULL, &input);
    return variant ? pp_hash_step(variant, input.identity) | 1 : 0;
}
