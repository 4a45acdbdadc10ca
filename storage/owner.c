/* SPDX-License-Identifier: MIT */
#include "owner.h"

#include <linux/errno.h>

#include "base/host.h"
#include "base/message.h"
#include "base/process.h"
#include "base/text.h"
#include "format/pack.h"
#include "settings/quantity.h"
#include "settings/table.h"

/* Leaves room for the fields of later releases. */
enum { LARGEST_RECORD = sizeof(struct pp_owner_record) + 1024 };

/* The record is a file's second section. */
static bool read_record(int fd, bool packed, struct pp_owner_record *owner)
{
    static union {
        struct pp_owner_record record;
        char room[PP_PACKED_BOUND(LARGEST_RECORD)];
    } stored, unpacked;
    struct pp_section head;
    uint64_t offset = sizeof(struct pp_file_header);
    if (!pp_file_read_at(fd, offset, &head, sizeof(head)))
        return false;
    offset += packed ? head.packed_size : head.size;
    if (!pp_file_read_at(fd, offset, &head, sizeof(head)))
        return false;
    uint32_t size = packed ? head.packed_size : head.size;
    if (head.type != PP_SECTION_OWNER || head.size < sizeof(*owner) || head.size > LARGEST_RECORD ||
        size < sizeof(head) || size > sizeof(stored) || !pp_file_read_at(fd, offset, &stored, size))
        return false;
    stored.record.section = head;
    __builtin_memset(&unpacked, 0, sizeof(unpacked));
    if (packed && !pp_section_unpack(&unpacked.record.section, &stored.record.section))
        return false;
    *owner = packed ? unpacked.record : stored.record;
    owner->live_file[sizeof(owner->live_file) - 1] = '\0';
    owner->output_file[sizeof(owner->output_file) - 1] = '\0';
    return true;
}

enum pp_content pp_owner_read(int fd, struct pp_owner_record *owner)
{
    struct pp_file_header header;
    __builtin_memset(owner, 0, sizeof(*owner));
    long size = pp_file_seek(fd, 0) ? -EIO : pp_file_read(fd, &header, sizeof(header));
    if (size == 0)
        return PP_CONTENT_EMPTY;
    if (size != sizeof(header) || !pp_same_bytes(header.magic, PP_MAGIC, sizeof(header.magic)))
        return PP_CONTENT_FOREIGN;
    return read_record(fd, header.packed, owner) ? PP_CONTENT_OWNED : PP_CONTENT_UNOWNED;
}

int pp_owner_follow(int fd, struct pp_owner_record *owner)
{
    static struct pp_owner_record newer;
    struct pp_file_info copy;
    struct pp_file_info live;
    /* Once a live file is gone, anybody may put a link or a file of theirs under its name. */
    if (!owner->live_file[0] || owner->output_file[0] || pp_file_inspect(fd, NULL, &copy) ||
        pp_file_inspect(-1, owner->live_file, &live) || live.kind != PP_FILE_REGULAR ||
        live.user != copy.user || live.identity == copy.identity)
        return -ENOENT;
    int live_fd = pp_file_open(owner->live_file, PP_OPEN_READ);
    if (live_fd < 0)
        return live_fd;
    if (pp_owner_read(live_fd, &newer) != PP_CONTENT_OWNED ||
        newer.process_id != owner->process_id) {
        pp_file_close(live_fd);
        return -ESTALE;
    }
    owner->state = newer.state;
    owner->seen = newer.seen;
    owner->live_size = newer.live_size;
    return live_fd;
}

bool pp_owner_runs(const struct pp_owner_record *owner)
{
    char path[40];
    pp_format(path, sizeof(path), "/proc/%llu/stat", (unsigned long long)owner->pid);
    return owner->started && pp_living_process_started(path) == owner->started;
}

uint64_t pp_owner_place(const char *live_folder)
{
    char boot[40];
    struct pp_file_info folder;
    struct pp_file_info root;
    pp_file_read_text("/proc/sys/kernel/random/boot_id", boot, sizeof(boot));
    pp_file_inspect(-1, live_folder, &folder);
    pp_file_inspect(-1, "/", &root);
    return pp_hash_step(pp_hash_step(pp_hash_text(pp_span_of(boot)), folder.identity),
                        root.identity);
}

static int64_t read_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};
    uint64_t rank = 0;
    for (size_t i = 0; i < PP_COUNT(names); i++)
        if (!pp_parse_count(pp_span_of(pp_host_getenv(names[i])), &rank))
            return (int64_t)rank;
    return -1;
}

/* 0 if neither the user nor a launcher has named the run. */
static uint64_t read_run_id(void)
{
    /* Each is the same for all ranks. Together they tell a launch from the next in its job. */
    static const char *const job_names[] = {"PMIX_NAMESPACE",
                                            "OMPI_MCA_ess_base_jobid",
                                            "OMPI_MCA_orte_precondition_transports",
                                            "PMI_JOBID",
                                            "PMI_KVSNAME",
                                            "SLURM_JOB_ID"};
    struct pp_span name = pp_trim(pp_span_of(pp_host_getenv(pp_setting_name(PP_SETTING_RUN))));
    if (name.length)
        return pp_hash_text(name) | 1;
    uint64_t id = 0;
    for (size_t i = 0; i < PP_COUNT(job_names); i++)
        if ((name = pp_span_of(pp_host_getenv(job_names[i]))).length)
            id = pp_hash_step(id, pp_hash_text(name)) | 1;
    /* Under mpirun, Slurm's step is that of a daemon, which the first node's ranks lack. */
    name = pp_span_of(pp_host_getenv("SLURM_STEP_ID"));
    if (id && name.length && !pp_host_getenv("OMPI_COMM_WORLD_RANK") &&
        !pp_host_getenv("MPI_LOCALRANKID"))
        id = pp_hash_step(id, pp_hash_text(name)) | 1;
    return id;
}

void pp_owner_describe(struct pp_owner_record *owner, uint64_t began, const char *live_folder)
{
    uint64_t named = read_run_id();
    owner->section = (struct pp_section){
        .type = PP_SECTION_OWNER, .fixed_size = sizeof(*owner), .size = sizeof(*owner)};
    owner->run_is_named = named != 0;
    if (named)
        owner->run_id = named;
    owner->process_id = pp_unique_id();
    owner->pid = pp_pid();
    owner->started = pp_process_started();
    owner->rank = read_rank();
    owner->began = began;
    owner->seen = pp_wall_clock_ns();
    owner->place = pp_owner_place(live_folder);
}
