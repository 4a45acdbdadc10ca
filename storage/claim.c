/* SPDX-License-Identifier: MIT */
#include "claim.h"

#include <linux/errno.h>

#include "base/message.h"
#include "base/process.h"
#include "base/text.h"

enum { MAX_CANDIDATES = 1000, LOCK_PATIENCE_MS = 100, MAX_OVERLAPPING_RUNS = 64 };
/* A copy is renewed each second. This also allows for the clocks of two nodes. */
#define SILENCE_OF_THE_DEAD_NS 5000000000U

enum standing {
    ABSENT,
    WORTHLESS, /* an empty file, or a link */
    FOREIGN,
    OWN,
    SAME_RUN,
    OVERLAPPING,
    EARLIER,
    EARLIER_DEAD,
};

/* The file that was looked at last. All is static, as a region may begin on a small stack. */
static struct {
    int fd;
    struct pp_owner_record owner;
} found = {.fd = -1};
static char candidate[PP_PATH_SIZE];
static char previous[PP_PATH_SIZE + 8];

/* Renaming over a device, or over a link such as /dev/stdout, would damage the system. */
static bool is_special(const char *path, const struct pp_file_info *info)
{
    struct pp_span name = pp_span_of(path);
    return info->kind == PP_FILE_OTHER ||
           (info->kind == PP_FILE_LINK && pp_has_prefix(name, "/dev/") &&
            !pp_has_prefix(name, "/dev/shm/"));
}

static bool is_same_run(const struct pp_owner_record *me, const struct pp_owner_record *other)
{
    /* After an exec, or when a plug-in that holds the library is loaded a second time. */
    if (other->run_id == me->run_id ||
        (other->pid == me->pid && other->started == me->started && other->place == me->place))
        return true;
    /* Where the launcher names no job, another rank may have ended before this one started. */
    return !me->run_is_named && !other->run_is_named && me->rank >= 0 && other->rank >= 0 &&
           me->rank != other->rank;
}

static bool still_runs(const struct pp_owner_record *me, uint64_t now)
{
    int live = pp_owner_follow(found.fd, &found.owner);
    if (live >= 0) {
        bool runs = pp_file_is_locked(live);
        pp_file_close(live);
        return runs;
    }
    if (found.owner.state != PP_OWNER_RUNS)
        return false;
    if (found.owner.place == me->place)
        return pp_owner_runs(&found.owner);
    return found.owner.seen + SILENCE_OF_THE_DEAD_NS > now;
}

static enum standing judge(const struct pp_owner_record *me)
{
    const struct pp_owner_record *other = &found.owner;
    enum pp_content content = pp_owner_read(found.fd, &found.owner);
    if (content != PP_CONTENT_OWNED)
        return content == PP_CONTENT_EMPTY     ? WORTHLESS
               : content == PP_CONTENT_FOREIGN ? FOREIGN
                                               : EARLIER;
    if (other->process_id == me->process_id)
        return OWN;
    if (is_same_run(me, other))
        return SAME_RUN;
    uint64_t now = pp_wall_clock_ns();
    /* An end in the future was noted before the clock was set back. */
    if (still_runs(me, now) ||
        (other->seen >= me->began && other->seen < now + SILENCE_OF_THE_DEAD_NS))
        return OVERLAPPING;
    return other->state == PP_OWNER_EXITED ? EARLIER : EARLIER_DEAD;
}

static void let_go(void)
{
    if (found.fd >= 0)
        pp_file_close(found.fd);
    found.fd = -1;
}

/* Keeps the file locked until the next look or let_go(), so that no newcomer and no copier replaces
 * it between our judging and our moving it. */
static enum standing look_at(const char *path, const struct pp_owner_record *me)
{
    for (unsigned ms = 0;; ms++) {
        struct pp_file_info named;
        struct pp_file_info opened;
        let_go();
        if (pp_file_inspect(-1, path, &named))
            return ABSENT;
        if (named.kind != PP_FILE_REGULAR)
            return is_special(path, &named) ? FOREIGN : WORTHLESS;
        found.fd = pp_file_open(path, PP_OPEN_READ);
        if (found.fd < 0)
            return found.fd == -ENOENT ? ABSENT : FOREIGN;
        if ((pp_file_lock(found.fd) != -EAGAIN && !pp_file_inspect(found.fd, NULL, &opened) &&
             !pp_file_inspect(-1, path, &named) && named.identity == opened.identity) ||
            ms == LOCK_PATIENCE_MS)
            return judge(me);
        pp_nap_ms(1);
    }
}

static const char *previous_of(const char *path)
{
    pp_format(previous, sizeof(previous), "%s.prev", path);
    return previous;
}

/* A dead process's capture may hold the very peak that killed it, so it stays there. */
static int move_aside(struct pp_claim *claim, const char *path, enum standing standing)
{
    int error = pp_claim_check(previous_of(path));
    if (!error)
        error = pp_file_rename(path, previous);
    if (!error)
        *(standing == EARLIER ? &claim->holds_previous : &claim->moved_dead) = true;
    return error;
}

/* -EEXIST: the path is another's. -EAGAIN: it changed hands meanwhile. */
static int put_at(struct pp_claim *claim, const char *path, const char *file)
{
    struct pp_file_info info;
    if (!pp_file_inspect(-1, path, &info) && is_special(path, &info))
        return -EISDIR;
    enum standing standing = look_at(path, claim->owner);
    claim->met_foreign_file |= standing == FOREIGN;
    if (standing == FOREIGN || standing == SAME_RUN || standing == OVERLAPPING)
        return -EEXIST;
    /* The copier must not undo the last write of the process itself. */
    if (standing == OWN && found.owner.state != PP_OWNER_RUNS)
        return pp_file_remove(file);
    if (standing == OWN || standing == WORTHLESS)
        return pp_file_rename(file, path);
    if (standing != ABSENT && move_aside(claim, path, standing))
        return standing == EARLIER ? pp_file_rename(file, path) : -EEXIST;
    int error = pp_file_rename_to_new(file, path);
    return error == -EEXIST ? -EAGAIN : error;
}

int pp_claim_put(struct pp_claim *claim, const char *file)
{
    unsigned long long pid = claim->owner->pid;
    unsigned index = claim->leaves_path;
    int error = -EAGAIN;
    for (unsigned tries = 0; tries < MAX_CANDIDATES && (error == -EEXIST || error == -EAGAIN);
         tries++) {
        index += error == -EEXIST;
        bool fits =
            index == 0 ? PP_COPY(candidate, claim->path)
            : index == 1
                ? pp_format(candidate, sizeof(candidate), "%s.%llu", claim->path, pid)
                : pp_format(candidate, sizeof(candidate), "%s.%llu.%u", claim->path, pid, index);
        error = fits ? put_at(claim, candidate, file) : -ENAMETOOLONG;
    }
    let_go();
    if (error) {
        pp_file_remove(file);
        return error;
    }
    claim->holds_previous &= index == 0;
    claim->leaves_path = false;
    PP_COPY(claim->path, candidate);
    return 0;
}

int pp_claim_update(struct pp_claim *claim, const char *file)
{
    const char *path = claim->path;
    enum standing standing = look_at(path, claim->owner);
    bool wanted = standing == OWN || (standing == WORTHLESS && found.fd >= 0);
    if (!wanted)
        wanted = look_at(path = previous_of(path), claim->owner) == OWN;
    int error = wanted && found.owner.state == PP_OWNER_RUNS ? pp_file_rename(file, path) : -ENOENT;
    let_go();
    if (error)
        pp_file_remove(file);
    return error;
}

bool pp_claim_is_earlier(const char *path, const struct pp_owner_record *owner)
{
    enum standing standing = look_at(path, owner);
    let_go();
    return standing >= EARLIER;
}

static void vacate(struct pp_claim *claim)
{
    enum standing standing = look_at(claim->path, claim->owner);
    if (standing == EARLIER || standing == EARLIER_DEAD)
        move_aside(claim, claim->path, standing);
    let_go();
}

void pp_claim_settle(struct pp_claim *claim)
{
    if (claim->holds_previous && look_at(previous_of(claim->path), claim->owner) == EARLIER)
        pp_file_remove(previous);
    let_go();
    claim->holds_previous = false;
}

int pp_claim_check(const char *path)
{
    struct pp_file_info info;
    char start[sizeof(PP_MAGIC)];
    if (pp_file_inspect(-1, path, &info))
        return 0;
    if (info.kind != PP_FILE_REGULAR)
        return is_special(path, &info) ? -EISDIR : 0;
    pp_file_read_text(path, start, sizeof(start));
    return info.size == 0 || pp_equals(pp_span_of(start), PP_MAGIC) ? 0 : -EEXIST;
}

uint64_t pp_claim_name(const char *path)
{
    return pp_hash_text(pp_path_name(pp_span_of(path)));
}

struct sweep {
    struct pp_claim *claim;
    /* The passes over the folder: one to look, one to remove the .prev files of runs that died
     * before the last, and one to remove or move aside the captures of earlier runs. */
    enum { SURVEY, DROP_OLDER_DEAD, CLEAR } pass;
    bool done_by_another;
    bool met_earlier;
    bool met_dead;
    uint64_t horizon; /* the first start among the runs that go on: what ended later is theirs */
    size_t run_count;
    uint64_t runs[MAX_OVERLAPPING_RUNS];
};

static void survey(struct sweep *sweep, enum standing standing)
{
    sweep->done_by_another =
        standing == SAME_RUN && found.owner.run_id == sweep->claim->owner->run_id;
    sweep->met_earlier |= standing == EARLIER || standing == EARLIER_DEAD;
    sweep->met_dead |= standing == EARLIER_DEAD;
    if (standing != OVERLAPPING)
        return;
    sweep->horizon = PP_MIN(sweep->horizon, found.owner.began);
    if (sweep->run_count < MAX_OVERLAPPING_RUNS)
        sweep->runs[sweep->run_count++] = found.owner.run_id;
}

static bool belongs_to_overlapping_run(const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->run_count; i++)
        if (sweep->runs[i] == found.owner.run_id)
            return true;
    return found.owner.seen >= sweep->horizon;
}

static bool visit(const char *name, void *context)
{
    struct sweep *sweep = context;
    struct pp_claim *claim = sweep->claim;
    const char *base = pp_path_name(pp_span_of(claim->path)).start;
    if (!pp_has_prefix(pp_span_of(name), base))
        return true;
    const char *suffix = name + pp_span_of(base).length;
    struct pp_span rest = pp_span_of(suffix);
    uint64_t pid = 0;
    while (rest.length > 1 && rest.start[0] == '.' && pp_is_digit(rest.start[1])) {
        struct pp_span digits = {rest.start + 1, 0};
        while (pp_is_digit(digits.start[digits.length]))
            digits.length++;
        pid = pid ? pid : pp_digits_value(digits, 10);
        rest = pp_skip(rest, digits.length + 1);
    }
    if (!pp_equals(rest, sweep->pass == DROP_OLDER_DEAD ? ".prev" : "") ||
        !pp_format(candidate, sizeof(candidate), "%s%s", claim->path, suffix))
        return true;
    enum standing standing = look_at(candidate, claim->owner);
    /* A file that the user has named PATH.1 is theirs. */
    bool ours = standing >= OWN && found.owner.asked_name == claim->owner->asked_name &&
                (!*suffix || found.owner.pid == pid);
    if (ours && sweep->pass == SURVEY)
        survey(sweep, standing);
    else if (ours && pid && standing >= EARLIER && !belongs_to_overlapping_run(sweep))
        (void)(standing == EARLIER_DEAD && sweep->pass == CLEAR
                   ? move_aside(claim, candidate, standing)
                   : pp_file_remove(candidate));
    else if (ours && !*suffix && standing >= EARLIER && belongs_to_overlapping_run(sweep))
        claim->leaves_path = true;
    return !sweep->done_by_another;
}

void pp_claim_sweep(struct pp_claim *claim)
{
    static char folder[PP_PATH_SIZE];
    static struct sweep sweep;
    sweep = (struct sweep){.claim = claim, .horizon = UINT64_MAX};
    const char *name = pp_path_name(pp_span_of(claim->path)).start;
    pp_copy(folder, sizeof(folder), (struct pp_span){claim->path, (size_t)(name - claim->path)});
    if (!folder[0])
        PP_COPY(folder, ".");
    /* A run sweeps before it writes, so a thousand forks need not each read a thousand files. */
    if (visit(name, &sweep))
        pp_folder_visit(folder, visit, &sweep);
    if (sweep.met_earlier && !sweep.done_by_another) {
        sweep.pass = DROP_OLDER_DEAD;
        if (sweep.met_dead)
            pp_folder_visit(folder, visit, &sweep);
        sweep.pass = CLEAR;
        bool is_fork = claim->leaves_path;
        claim->leaves_path = false;
        pp_folder_visit(folder, visit, &sweep);
        /* Its parent may never measure, and an earlier run's capture would stay at the path. */
        if (is_fork && !claim->leaves_path)
            vacate(claim);
        claim->leaves_path |= is_fork;
    }
    let_go();
}
