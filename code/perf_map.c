/* SPDX-License-Identifier: MIT */
#include "perf_map.h"

#include "base/message.h"
#include "base/process.h"
#include "base/text.h"

struct map {
    char path[48];
    struct pp_file_info file;
    bool exists;
    bool is_own;
};

/* What an earlier process left in the map. */
static struct {
    uint64_t pid; /* for which it was looked for */
    uint64_t size;
    uint64_t digest;
    uint64_t modified;
} leftover;

static struct map look(void)
{
    struct map map = {0};
    pp_format(map.path, sizeof(map.path), PP_PERF_MAP_PATH, (unsigned long long)pp_pid());
    map.exists = pp_file_inspect(-1, map.path, &map.file) == 0;
    map.is_own = map.exists && map.file.kind == PP_FILE_REGULAR && map.file.user == pp_user_id();
    return map;
}

static uint64_t digest_before(const struct map *map, uint64_t end)
{
    static char bytes[PP_PERF_MAP_DIGESTED];
    size_t size = (size_t)PP_MIN(end, (uint64_t)sizeof(bytes));
    int fd = pp_file_open(map->path, PP_OPEN_READ);
    if (fd < 0)
        return 0;
    bool whole = pp_file_read_at(fd, end - size, bytes, size);
    pp_file_close(fd);
    return whole ? pp_hash_text((struct pp_span){bytes, size}) : 0;
}

/* Both the start and /proc/uptime are in hundredths of a second, and files' times lag as much. */
static bool predates_process(uint64_t time)
{
    enum { TICK_NS = 10000000, DOUBT_TICKS = 2 };
    char text[64];
    uint64_t ticks = 0;
    pp_file_read_text("/proc/uptime", text, sizeof(text));
    for (const char *at = text; *at && *at != ' '; at++)
        ticks = *at == '.' ? ticks : 10 * ticks + (uint64_t)(*at - '0');
    uint64_t started = pp_process_started();
    return ticks >= started &&
           time + (ticks - started + DOUBT_TICKS) * TICK_NS < pp_wall_clock_ns();
}

void pp_perf_map_find_leftover(bool (*is_early)(void))
{
    struct map map = look();
    bool is_left = map.is_own && (predates_process(map.file.modified) || (is_early && is_early()));
    leftover.pid = pp_pid();
    leftover.size = is_left ? map.file.size : 0;
    leftover.digest = is_left ? digest_before(&map, map.file.size) : 0;
    leftover.modified = map.file.modified;
}

/* A program may add to the old map, or write it anew, perhaps with the very same lines. */
static bool keeps_leftover(const struct map *map)
{
    return leftover.size &&
           (map->file.size == leftover.size ? map->file.modified == leftover.modified
                                            : digest_before(map, leftover.size) == leftover.digest);
}

void pp_perf_map_note(struct pp_perf_map_note *note)
{
    if (leftover.pid != pp_pid())
        pp_perf_map_find_leftover(NULL);
    struct map map = look();
    *note = (struct pp_perf_map_note){.time = pp_wall_clock_ns(),
                                      .state = map.is_own   ? PP_PERF_MAP_OWN
                                               : map.exists ? PP_PERF_MAP_FOREIGN
                                                            : PP_PERF_MAP_ABSENT,
                                      .user = pp_user_id()};
    if (map.is_own) {
        note->start = keeps_leftover(&map) ? leftover.size : 0;
        note->size = map.file.size;
        note->digest = digest_before(&map, map.file.size);
    }
}
