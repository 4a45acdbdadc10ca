/* SPDX-License-Identifier: MIT */
#include "output.h"

#include <linux/errno.h>

#include "base/host.h"
#include "base/process.h"
#include "copier/start.h"
#include "format/warning.h"
#include "session.h"
#include "settings/path_pattern.h"
#include "settings/settings.h"
#include "storage/live_file.h"
#include "store.h"

/* Static, because the first region may begin on a small stack. */
static struct {
    struct pp_owner_record identity;
    struct pp_owner_record *owner; /* in the capture, while there is a path to write */
    struct pp_claim claim;
    struct pp_packer packer;
    char live_folder[PP_PATH_SIZE];
    char live_prefix[48];
    uint64_t root;
    bool has_copier;
} output;

/* Of the nearest ancestor with a live file; it outlasts a fork. */
static struct pp_process_record *ancestor;

static bool is_discard(const char *path)
{
    return pp_equals(pp_span_of(path), "/dev/null");
}

static int pack(struct pp_packer *packer, enum pp_copy_kind kind, const char *beside)
{
    pp_packer_open(packer, kind, beside);
    pp_store_pack(packer);
    return pp_packer_close(packer);
}

int pp_output_write(const char *path)
{
    if (is_discard(path))
        return 0;
    struct pp_packer packer;
    int error = pp_claim_check(path);
    if (!error)
        error = pack(&packer, PP_COPY_DUMP, path);
    if (!error && (error = pp_file_rename(packer.path, path)))
        pp_file_remove(packer.path);
    return error;
}

static int put_copy(enum pp_copy_kind kind)
{
    int error = pack(&output.packer, kind, output.claim.path);
    return error ? error : pp_claim_put(&output.claim, output.packer.path);
}

static bool names_process(const char *pattern)
{
    for (const char *c = pattern; *c; c++)
        if (*c == '%' && (!*++c || *c == 'p'))
            return *c == 'p';
    return false;
}

static uint64_t root_identity(void)
{
    struct pp_file_info root;
    pp_file_inspect(-1, "/", &root);
    return root.identity;
}

static uint64_t *count_of(struct pp_process_record *process, enum pp_incident incident)
{
    return &((struct pp_incident_count *)PP_ITEMS(process, incidents))[incident].count;
}

static void warn_of_path(int error)
{
    pp_warn(PP_WARNING_OUTPUT,
            "cannot write the capture %s (%s); the program runs on. PEAKPROF_OUTPUT names another "
            "path.",
            output.claim.path, pp_host_error_text(error));
}

const struct pp_owner_record *pp_output_prepare(void)
{
    struct pp_owner_record *identity = &output.identity;
    __builtin_memset(&output, 0, sizeof(output));
    pp_expand_path(pp_settings.output, output.live_folder, sizeof(output.live_folder));
    pp_anchor_path(output.claim.path, output.live_folder);
    pp_anchor_path(output.live_folder, pp_settings.live_folder);
    identity->run_id = pp_settings.run_id;
    pp_owner_describe(identity, pp_settings.started_ns, output.live_folder);
    identity->asked_name = pp_claim_name(output.claim.path);
    pp_format(output.live_prefix, sizeof(output.live_prefix), PP_LIVE_PREFIX "%llx-",
              (unsigned long long)identity->run_id);
    if (!is_discard(output.claim.path))
        PP_COPY(identity->live_file,
                pp_store_create_live_file(output.live_folder, output.live_prefix));
    return identity;
}

static int take_path(void)
{
    struct pp_claim *claim = &output.claim;
    claim->owner = &output.identity;
    if (!names_process(pp_settings.output)) {
        claim->leaves_path = pp_session.forked;
        pp_claim_sweep(claim);
    }
    int error = put_copy(PP_COPY_RUNNING);
    if (!error && claim->met_foreign_file)
        pp_warn(PP_WARNING_OUTPUT, "the output path holds a file that is no capture; writing %s.",
                claim->path);
    if (!error && claim->moved_dead && !pp_settings.quiet)
        pp_print("a process of an earlier run died; its capture stays beside %s, as *.prev.",
                 claim->path);
    return error;
}

void pp_output_begin(struct pp_process_record *process)
{
    if (is_discard(output.claim.path))
        return;
    struct pp_owner_record *owner = PP_STORE_ADD(output.identity, sizeof(*owner));
    if (owner) {
        pp_store_tell_size(owner);
        pp_store_publish(&owner->section, PP_SECTION_OWNER);
    }
    int error = owner ? take_path() : -ENOMEM;
    if (error) {
        pp_store_remove_live_file();
        warn_of_path(error);
        if (ancestor) {
            __atomic_fetch_add(count_of(ancestor, PP_CHILD_UNRECORDED), 1, __ATOMIC_RELAXED);
            PP_STORE(ancestor->complete, 0);
        }
        return;
    }
    output.owner = owner;
    output.root = root_identity();
    if (!owner->live_file[0])
        return;
    PP_COPY(owner->output_file, output.claim.path);
    PP_PUBLISH(owner->has_path, 1);
    struct pp_process_record *shared = pp_store_share_with_forks(process);
    ancestor = shared ? shared : ancestor;
    output.has_copier = pp_copier_start(output.live_folder, output.live_prefix, owner->run_id,
                                        pp_session.forked || owner->run_is_named);
}

void pp_output_save(void)
{
    if (pp_session.process && output.owner && output.root == root_identity())
        put_copy(PP_COPY_RUNNING);
}

const char *pp_output_finish(bool orderly)
{
    struct pp_process_record *process = pp_session.process;
    struct pp_owner_record *owner = output.owner;
    if (!owner)
        return NULL;
    output.owner = NULL;
    bool live_is_whole = !PP_LOAD(*count_of(process, PP_ONLY_IN_MEMORY));
    PP_STORE(process->complete,
             orderly && live_is_whole && !PP_LOAD(*count_of(process, PP_CHILD_UNRECORDED)));
    PP_STORE(owner->state, orderly ? PP_OWNER_EXITED : PP_OWNER_DIED);
    PP_STORE(owner->seen, pp_wall_clock_ns());
    /* In a chroot, the path means another file. */
    int error = output.root == root_identity()
                    ? put_copy(orderly ? PP_COPY_AT_EXIT : PP_COPY_AT_DEATH)
                    : -EACCES;
    if (!error) {
        pp_store_remove_live_file();
        pp_claim_settle(&output.claim);
        if (!output.has_copier && !pp_session.forked)
            pp_live_collect(output.live_folder);
    } else if (!live_is_whole) {
        warn_of_path(error);
        return NULL;
    } else if (error != -EACCES && error != -EPERM) {
        /* Those two come of giving up root: the copier still has it, and readers follow. */
        pp_print("cannot write the capture %s (%s); the copy there leads to the live file, which "
                 "`peakprof-report merge -o` can save.",
                 output.claim.path, pp_host_error_text(error));
        return NULL;
    }
    const char *path = output.claim.path;
    size_t anchored = pp_settings.output[0] == '/' ? 0 : pp_span_of(pp_settings.folder).length + 1;
    return path + (pp_has_prefix(pp_span_of(path), pp_settings.folder) ? anchored : 0);
}
