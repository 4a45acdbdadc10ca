/* SPDX-License-Identifier: MIT */
#include "result.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/process.h"
#include "base/text.h"
#include "format/pack.h"
#include "format/warning.h"
#include "plan/plan.h"
#include "run.h"
#include "tools/report/commands/output.h"
#include "tools/report/file/layout.h"

struct result *result_begin(const char *path, const char *program)
{
    struct result *result =
        mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_autofree char *name = g_strconcat(path, ".parts-XXXXXX", NULL);
    char *folder = g_canonicalize_filename(name, NULL);
    if (result == MAP_FAILED || !g_mkdtemp(folder))
        fail(EXIT_USAGE, "cannot write %s: %s.", path, g_strerror(errno));
    result->folder = folder;
    result->lock = pp_file_open(folder, PP_OPEN_READ);
    pp_file_lock(result->lock);
    GString *pattern = g_string_new(folder);
    g_string_replace(pattern, "%", "%%", 0);
    result->pattern = g_string_free(g_string_append(pattern, "/%p"), false);
    result->program = g_find_program_in_path(program);
    result->run_name = g_uuid_string_random();
    result->owner.run_id = pp_hash_text(pp_span_of(result->run_name)) | 1;
    pp_owner_describe(&result->owner, pp_wall_clock_ns(), "/");
    if (result->owner.run_is_named)
        g_clear_pointer(&result->run_name, g_free);
    result->owner.asked_name = pp_claim_name(path);
    result->claim.owner = &result->owner;
    PP_COPY(result->claim.path, path);
    return result;
}

void result_free(struct result *result)
{
    pp_file_close(result->lock);
    g_free(result->folder);
    g_free(result->pattern);
    g_free(result->run_name);
    g_free(result->program);
    munmap(result, sizeof(*result));
}

GPtrArray *result_parts(const struct result *result)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(result->folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (name[0] != '.')
            g_ptr_array_add(parts, g_build_filename(result->folder, name, NULL));
    return parts;
}

static void append_packed(GString *bytes, const struct pp_section *section)
{
    g_autofree struct pp_section *packed = g_malloc(PP_PACKED_BOUND(section->size));
    pp_section_pack(packed, section);
    g_string_append_len(bytes, (const char *)packed, (gssize)packed->packed_size);
}

static void append_warning(GString *bytes, const char *text)
{
    struct pp_warning_record *record = record_new(PP_SECTION_WARNING);
    record->code = PP_WARNING_UNMEASURED;
    ADD_TEXT(record, text, text);
    append_packed(bytes, &record->section);
    g_free(record);
}

/* Puts what only we know behind the first section of a capture that we have just merged. */
static void sign(GByteArray *merged, struct result *result, bool last)
{
    struct pp_owner_record *owner = &result->owner;
    const struct pp_section *first = (const void *)(merged->data + sizeof(struct pp_file_header));
    g_autofree struct pp_process_record *process = g_malloc0(first->size);
    pp_section_unpack(&process->section, first);
    process->complete &= last;
    owner->state = !last ? PP_OWNER_RUNS : process->complete ? PP_OWNER_EXITED : PP_OWNER_DIED;
    owner->seen = pp_wall_clock_ns();
    g_autoptr(GString) head = g_string_new_len((char *)merged->data, sizeof(struct pp_file_header));
    append_packed(head, &process->section);
    append_packed(head, &owner->section);
    if (result->unhooked[0])
        append_warning(head, result->unhooked);
    g_byte_array_remove_range(merged, 0, (guint)sizeof(struct pp_file_header) + first->packed_size);
    g_byte_array_prepend(merged, (const guint8 *)head->str, (guint)head->len);
}

static bool refuse(const struct result *result, const char *problem)
{
    notify("cannot write %s: %s.", result->claim.path, problem);
    return false;
}

static bool write_merged(const char *file, struct result *result, const GPtrArray *parts, bool last)
{
    GBytes *packed = command_merge((char **)parts->pdata, parts->len, result->claim.path);
    if (!packed)
        return false;
    g_autoptr(GByteArray) merged = g_bytes_unref_to_array(packed);
    g_autoptr(GError) error = NULL;
    sign(merged, result, last);
    /* A merge that was abandoned may have left one. */
    g_unlink(file);
    return g_file_set_contents_full(file, (char *)merged->data, (gssize)merged->len,
                                    G_FILE_SET_CONTENTS_DURABLE, 0600, &error) ||
           refuse(result, error->message);
}

static bool put_in_place(const char *file, struct result *result, bool last)
{
    struct pp_claim *claim = &result->claim;
    if (!result->swept)
        pp_claim_sweep(claim);
    result->swept = true;
    int error = pp_claim_put(claim, file);
    if (error)
        return refuse(result, g_strerror(-error));
    if (last)
        pp_claim_settle(claim);
    if (last && claim->moved_dead)
        notify("an earlier run died; its capture stays beside %s, as *.prev.", claim->path);
    return true;
}

/* In the child, which finishes the job even if its parent is killed meanwhile. */
static bool publish(const char *file, struct result *result, const GPtrArray *parts, bool last,
                    pid_t parent)
{
    if (!write_merged(file, result, parts, last))
        return false;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (!put_in_place(file, result, last))
        return false;
    if (last && getppid() != parent)
        result_remove_parts(result, parts);
    return true;
}

bool result_publish(struct result *result, const GPtrArray *parts, bool last)
{
    g_autofree char *merged = g_build_filename(result->folder, ".merged", NULL);
    /* The program may have put a file of its own there. */
    const char *obstacle = capture_obstacle(result->claim.path);
    if (obstacle)
        return refuse(result, obstacle);
    pid_t parent = getpid();
    pid_t child = fork_for_report();
    if (child == 0)
        _exit(publish(merged, result, parts, last, parent) ? EXIT_SUCCESS : EXIT_FAILURE);
    bool published = has_succeeded(child);
    if (!published)
        g_unlink(merged);
    return published;
}

/* Returns its live file, open, or a negative number. */
static int follow_part(const char *part, struct pp_owner_record *owner)
{
    *owner = (struct pp_owner_record){.state = PP_OWNER_EXITED};
    int fd = pp_file_open(part, PP_OPEN_READ);
    if (fd < 0)
        return fd;
    pp_owner_read(fd, owner);
    int live = pp_owner_follow(fd, owner);
    pp_file_close(fd);
    return live;
}

bool result_part_runs(const char *part)
{
    struct pp_owner_record owner;
    int live = follow_part(part, &owner);
    if (live < 0)
        return owner.state == PP_OWNER_RUNS && pp_owner_runs(&owner);
    bool runs = pp_file_is_locked(live);
    pp_file_close(live);
    return runs;
}

static void remove_live_file_of(const char *part)
{
    struct pp_owner_record owner;
    int live = follow_part(part, &owner);
    if (live >= 0) {
        g_unlink(owner.live_file);
        pp_file_close(live);
    }
}

void result_remove_parts(const struct result *result, const GPtrArray *parts)
{
    enum { PATIENCE_MS = 2000, NAP_MS = 5 };
    for (unsigned i = 0; i < parts->len; i++)
        remove_live_file_of(parts->pdata[i]);
    watcher_remove_files(result->folder);
    g_autofree char *planner = g_build_filename(result->folder, PP_PLANNER_SOCKET, NULL);
    g_unlink(planner);
    /* The copier may be writing its last copy of a part. */
    for (unsigned ms = 0; ms < PATIENCE_MS; ms += NAP_MS) {
        for (unsigned i = 0; i < parts->len; i++)
            g_unlink(parts->pdata[i]);
        if (g_rmdir(result->folder) == 0 || errno != ENOTEMPTY)
            return;
        pp_nap_ms(NAP_MS);
    }
}
