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
        flags |= O_RDWR | O_APPEND | O_NOFOLLOW;
    if (mode == PP_OPEN_NEW || mode == PP_OPEN_NEW_PRIVATE)
        flags |= O_CREAT | O_EXCL;
    return (int)call(__NR_openat, AT_FDCWD, (long)path, flags, mode == PP_OPEN_NEW ? 0666 : 0600,
                     0);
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
    info->owned = status.stx_uid == (uint32_t)call(NR_GETEUID, 0, 0, 0, 0, 0);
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

long pp_file_read_text(const char *path, char *text, size_t size)
{
    int fd = pp_file_open(path, PP_OPEN_READ);
    long length = fd < 0 ? fd : pp_file_read(fd, text, size - 1);
    if (fd >= 0)
        pp_file_close(fd);
    text[PP_MAX(length, 0)] = '\0';
    return length;
}

int pp_file_append(int fd, uint64_t file_size, const void *data, size_t size)
{
    uint64_t limits[2] = {UINT64_MAX, UINT64_MAX};
    call(__NR_prlimit64, 0, LIMIT_FILE_SIZE, 0, (long)limits, 0);
    if (file_size + size > limits[0])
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

int pp_file_link(const char *target, const char *path)
{
    return (int)call(__NR_symlinkat, (long)target, AT_FDCWD, (long)path, 0, 0);
}

int pp_file_read_link(const char *path, char target[PP_PATH_SIZE])
{
    long length = call(__NR_readlinkat, AT_FDCWD, (long)path, (long)target, PP_PATH_SIZE - 1, 0);
    target[PP_MAX(length, 0)] = '\0';
    return (int)PP_MIN(length, 0);
}
