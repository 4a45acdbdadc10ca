/* SPDX-License-Identifier: MIT */
#include "code_map.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void range_clear(void *range)
{
    g_free(((struct code_range *)range)->path);
}

/* Once the first thread has ended, only the other threads' folders show the process. */
static char *proc_path(pid_t pid, const char *name)
{
    g_autofree char *tasks = g_strdup_printf("/proc/%d/task", (int)pid);
    g_autoptr(GDir) listing = g_dir_open(tasks, 0, NULL);
    for (const char *tid; listing && (tid = g_dir_read_name(listing));) {
        g_autofree char *link = g_build_filename(tasks, tid, "exe", NULL);
        if (readlink(link, &(char){0}, 1) > 0)
            return g_build_filename(tasks, tid, name, NULL);
    }
    return g_strdup_printf("/proc/%d/%s", (int)pid, name);
}

bool code_map_open(struct code_map *map, pid_t pid)
{
    g_autofree char *path = proc_path(pid, "mem");
    *map = (struct code_map){.pid = pid,
                             .ranges = g_array_new(false, false, sizeof(struct code_range)),
                             .modules = g_ptr_array_new()};
    g_array_set_clear_func(map->ranges, range_clear);
    return (map->memory = open(path, O_RDONLY | O_CLOEXEC)) >= 0;
}

void code_map_clear(struct code_map *map)
{
    if (map->memory >= 0)
        close(map->memory);
    g_array_unref(map->ranges);
    g_ptr_array_unref(map->modules);
}

size_t code_map_read(const struct code_map *map, uint64_t address, void *into, size_t size)
{
    ssize_t got = pread64(map->memory, into, size, (off64_t)address);
    return (size_t)MAX(got, 0);
}

/* A line is "START-END rwxp OFFSET DEVICE INODE PATH". */
static void read_ranges(struct code_map *map)
{
    g_autofree char *name = proc_path(map->pid, "maps");
    g_autofree char *text = NULL;
    map->read_in = map->walk;
    if (!g_file_get_contents(name, &text, NULL, NULL) || !text[0])
        return;
    g_array_set_size(map->ranges, 0);
    const char *header_path = "";
    uint64_t header = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        struct code_range range = {.start = strtoull(line, &line, 16)};
        range.end = strtoull(line + 1, &line, 16);
        bool is_code = line[3] == 'x';
        bool is_first = strtoull(line + strlen(" rwxp"), &line, 16) == 0;
        char *path = line + strcspn(line, "/[");
        if ((range.is_deleted = g_str_has_suffix(path, " (deleted)")))
            path[strlen(path) - strlen(" (deleted)")] = '\0';
        /* A small file may have several segments in its first page. */
        if (is_first && *path && (strcmp(path, header_path) != 0 || !header)) {
            header = range.start;
            header_path = path;
        }
        if (!is_code)
            continue;
        range.header = strcmp(path, header_path) == 0 ? header : 0;
        range.path = g_strdup(path);
        g_array_append_val(map->ranges, range);
    }
}

static struct code_file *open_file(const struct code_map *map, const struct code_range *range,
                                   const uint8_t *head)
{
    if (strcmp(range->path, "[vdso]") == 0) {
        size_t size = (size_t)(range->end - range->start);
        char *image = g_malloc0(size);
        code_map_read(map, range->start, image, size);
        return code_file_of_image(range->path, image, size);
    }
    struct code_file *file =
        range->is_deleted ? NULL : code_file_open(range->path, range->path, head);
    g_autofree char *program = proc_path(map->pid, "exe");
    g_autofree char *root = proc_path(map->pid, "root");
    g_autofree char *rooted = g_strconcat(root, range->path, NULL);
    if (!file)
        file = code_file_open(range->path, rooted, head);
    return file ? file : code_file_open(range->path, program, head);
}

/* False if another file has taken its place. */
static bool check(struct code_map *map, struct code_range *range)
{
    uint8_t head[CODE_HEAD_BYTES] = {0};
    bool is_new = !range->checked_in;
    if (range->stays || range->checked_in == map->walk || !range->header ||
        !(is_new || range->file))
        return true;
    range->checked_in = map->walk;
    code_map_read(map, range->header, head, sizeof(head));
    if (!is_new)
        return memcmp(head, range->file->head, sizeof(head)) == 0;
    if (memcmp(head, ELFMAG, SELFMAG) != 0)
        return true;
    if (!(range->file = open_file(map, range, head)))
        return map->read_in == map->walk;
    guint index = map->modules->len;
    if (!g_ptr_array_find(map->modules, range->file, &index))
        g_ptr_array_add(map->modules, range->file);
    range->module = MIN(FIRST_WATCHED_MODULE + index, PP_MODULE_SYMBOL - 1);
    g_autofree char *link = proc_path(map->pid, "exe");
    g_autofree char *program = g_file_read_link(link, NULL);
    range->stays =
        g_strcmp0(program, range->path) == 0 || g_str_has_suffix(range->path, "/libc.so.6");
    range->bias = range->header - range->file->first_address;
    return true;
}

static int order_address_and_range(const void *address, const void *item)
{
    const struct code_range *range = item;
    return (*(const uint64_t *)address >= range->end) - (*(const uint64_t *)address < range->start);
}

const struct code_range *code_map_find(struct code_map *map, uint64_t address)
{
    struct code_range *range = map->ranges->len
                                   ? bsearch(&address, map->ranges->data, map->ranges->len,
                                             sizeof(*range), order_address_and_range)
                                   : NULL;
    if (range && check(map, range))
        return range;
    if (map->read_in == map->walk)
        return NULL;
    read_ranges(map);
    return code_map_find(map, address);
}
