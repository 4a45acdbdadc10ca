/* SPDX-License-Identifier: MIT */
#include "files.h"

#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/stat.h>

#include "host.h"

/* The kernel's headers hide these from, or define them differently for, 32-bit programs. */
enum {
    TYPE_MASK = 0170000,
    TYPE_REGULAR = 0100000,
    TYPE_LINK = 0120000,
    LIMIT_FILE_SIZE = 1,
};
#ifdef __NR_geteuid32
#define NR_GETEUID __NR_geteuid32
#else
#define NR_GETEUID __NR_geteuid
#endif
#ifdef __NR_fcntl64
#define NR_FCNTL __NR_fcntl64
#else
#define NR_FCNTL __NR_fcntl
#endif

static long call(long number, long a, long b, long c, long d, long e)
{
    long result;
    do
        result = pp_host_syscall(number, a, b, c, d, e);
    while (result == -EINTR);
    return result;
}

int pp_file_open(const char *path, enum pp_open_mode mode)
{
    long flags = O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_LARGEFILE;
    if (mode != PP_OPEN_READ)
        flags |= O_RDWR | O_NOFOLLOW;
    if (mode == PP_OPEN_NEW)
        flags |= O_CREAT | O_EXCL;
    return (int)call(__NR_openat, AT_FDCWD, (long)path, flags, 0600, 0);
}

void pp_file_close(int fd)
{
    pp_host_syscall(__NR_close, fd, 0, 0, 0, 0);
}

int pp_file_inspect(int fd, const char *path, struct pp_file_info *info)
{
    struct statx status = {0};
    long result =
        call(__NR_statx, path ? AT_FDCWD : fd, (long)(path ? path : ""),
             path ? AT_SYMLINK_NOFOLLOW : AT_EMPTY_PATH, STATX_BASIC_STATS, (long)&status);
    unsigned type = status.stx_mode & TYPE_MASK;
    info->kind = type == TYPE_REGULAR ? PP_FILE_REGULAR
                 : type == TYPE_LINK  ? PP_FILE_LINK
                                      : PP_FILE_OTHER;
    info->identity = pp_hash_step((uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor, 0) ^
                     status.stx_ino;
    info->size = status.stx_size;
    info->modified = (uint64_t)status.stx_mtime.tv_sec * 1000000000 + status.stx_mtime.tv_nsec;
    info->user = status.stx_uid;
    return (int)result;
}

int pp_file_seek(int fd, uint64_t offset)
{
    return (int)PP_MIN(call(__NR_lseek, fd, (long)offset, 0, 0, 0), 0);
}

long pp_file_read(int fd, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        long count = call(__NR_read, fd, (long)((char *)buffer + done), (long)(size - done), 0, 0);
        if (count < 0)
            return count;
        if (count == 0)
            break;
        done += (size_t)count;
    }
    return (long)done;
}

bool pp_file_read_at(int fd, uint64_t offset, void *into, size_t size)
{
    return pp_file_seek(fd, offset) == 0 && pp_file_read(fd, into, size) == (long)size;
}

bool pp_file_find_line(int fd, char *line, size_t size,
                       bool (*is_wanted)(char *line, const void *context), const void *context)
{
    char block[512];
    size_t length = 0;
    for (long count; (count = pp_file_read(fd, block, sizeof(block))) > 0;) {
        for (long i = 0; i < count; i++) {
            if (block[i] != '\n') {
                line[length] = block[i];
                length += length + 1 < size;
                continue;
            }
            line[length] = '\0';
            length = 0;
            if (is_wanted(line, context))
                return true;
        }
    }
    return false;
}

long pp_file_read_text(const char *path, char *text, size_t size)
{
    int fd = pp_file_open(path, PP_OPEN_READ);
    long length = fd < 0 ? fd : pp_file_read(fd, text, size - 1);
    if (fd >= 0)
        pp_file_close(fd);
    text[PP_MAX(length, 0)] = '\0';
    return length;
}

static bool is_allowed_size(uint64_t size)
{
    uint64_t limits[2] = {UINT64_MAX, UINT64_MAX};
    call(__NR_prlimit64, 0, LIMIT_FILE_SIZE, 0, (long)limits, 0);
    return size <= limits[0];
}

int pp_file_append(int fd, uint64_t file_size, const void *data, size_t size)
{
    if (!is_allowed_size(file_size + size))
        return -EFBIG;
    for (size_t done = 0; done < size;) {
        long count =
            call(__NR_write, fd, (long)((const char *)data + done), (long)(size - done), 0, 0);
        if (count <= 0)
            return count ? (int)count : -ENOSPC;
        done += (size_t)count;
    }
    return 0;
}

int pp_file_lock(int fd)
{
    return (int)call(__NR_flock, fd, LOCK_EX | LOCK_NB, 0, 0, 0);
}

int pp_file_rename(const char *from, const char *to)
{
    return (int)call(__NR_renameat, AT_FDCWD, (long)from, AT_FDCWD, (long)to, 0);
}

int pp_file_remove(const char *path)
{
    return (int)call(__NR_unlinkat, AT_FDCWD, (long)path, 0, 0, 0);
}

int pp_file_rename_to_new(const char *from, const char *to)
{
    /* Unlike RENAME_NOREPLACE, this works between the nodes of an NFS. */
    int error = (int)call(__NR_linkat, AT_FDCWD, (long)from, AT_FDCWD, (long)to, 0);
    if (!error)
        return pp_file_remove(from);
    return error == -EEXIST ? error : pp_file_rename(from, to);
}

bool pp_file_is_locked(int fd)
{
    long error = call(__NR_flock, fd, LOCK_SH | LOCK_NB, 0, 0, 0);
    call(__NR_flock, fd, LOCK_UN, 0, 0, 0);
    return error == -EAGAIN;
}

int pp_file_mark(int fd, uint64_t byte)
{
    struct flock64 lock = {.l_type = F_RDLCK, .l_start = (int64_t)byte, .l_len = 1};
    return (int)call(NR_FCNTL, fd, F_OFD_SETLK, (long)&lock, 0, 0);
}

bool pp_file_has_mark(int fd, uint64_t byte)
{
    struct flock64 lock = {.l_type = F_WRLCK, .l_start = (int64_t)byte, .l_len = 1};
    return call(NR_FCNTL, fd, F_OFD_GETLK, (long)&lock, 0, 0) == 0 && lock.l_type != F_UNLCK;
}

int pp_file_stretch(int fd, uint64_t size)
{
    return is_allowed_size(size) ? (int)call(__NR_ftruncate, fd, (long)size, 0, 0, 0) : -EFBIG;
}

int pp_file_sync(int fd)
{
    int error = (int)call(__NR_fdatasync, fd, 0, 0, 0, 0);
    return error == -EINVAL ? 0 : error;
}

void pp_folder_visit(const char *folder, bool (*visit)(const char *name, void *context),
                     void *context)
{
    struct entry {
        uint64_t inode;
        int64_t next;
        uint16_t size;
        uint8_t type;
        char name[];
    };
    _Alignas(8) char block[1024] = {0};
    int fd = pp_file_open(folder, PP_OPEN_READ);
    bool more = fd >= 0;
    for (long size;
         more && (size = call(__NR_getdents64, fd, (long)block, sizeof(block), 0, 0)) > 0;)
        for (long at = 0; more && at < size;) {
            const struct entry *entry = (const void *)(block + at);
            more = visit(entry->name, context);
            at += entry->size;
        }
    if (fd >= 0)
        pp_file_close(fd);
}

uint32_t pp_user_id(void)
{
    return (uint32_t)call(NR_GETEUID, 0, 0, 0, 0, 0);
}
