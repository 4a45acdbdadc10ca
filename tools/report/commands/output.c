/* SPDX-License-Identifier: MIT */
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/format.h"

void reserve_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/", O_PATH | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

bool is_capture_file(const char *path)
{
    char magic[sizeof(PP_MAGIC) - 1];
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool found = read(fd, magic, sizeof(magic)) == sizeof(magic) &&
                 memcmp(magic, PP_MAGIC, sizeof(magic)) == 0;
    close(fd);
    return found;
}

bool names_device(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_str_has_prefix(absolute, "/proc/") ||
           (g_str_has_prefix(absolute, "/dev/") && !g_str_has_prefix(absolute, "/dev/shm/"));
}

const char *capture_obstacle(const char *path)
{
    struct stat status;
    if (!*path)
        return "the path is empty";
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (names_device(path))
        return "a capture is a file of its own";
    if (exists && status.st_size && !is_capture_file(path))
        return "it exists and is not a capture; remove it, or choose another name";
    return NULL;
}

int replacement_start(struct replacement *replacement, const char *path, mode_t mode)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *temporary = g_build_filename(folder, ".peakprof-XXXXXX.tmp", NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, (int)mode);
    if (fd < 0)
        return errno;
    *replacement =
        (struct replacement){fdopen(fd, "w"), g_strdup(path), g_steal_pointer(&temporary)};
    if (!replacement->stream)
        g_error("out of memory");
    return 0;
}

int replacement_finish(struct replacement *replacement)
{
    FILE *stream = replacement->stream;
    int error = 0;
    /* On the disk first: its sources may be deleted next. */
    if (fflush(stream) != 0 || ferror(stream) || fsync(fileno(stream)) != 0)
        error = errno ? errno : EIO;
    if (fclose(stream) != 0 && !error)
        error = errno;
    if (!error && rename(replacement->temporary, replacement->path) != 0)
        error = errno;
    if (error)
        unlink(replacement->temporary);
    g_free(replacement->temporary);
    g_free(replacement->path);
    return error;
}

int replace_file(const char *path, mode_t mode, const void *bytes, size_t size)
{
    /* A signal that ended us meanwhile would leave the temporary file behind. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    struct replacement file = {0};
    int error = replacement_start(&file, path, mode);
    if (file.stream) {
        fwrite(bytes, 1, size, file.stream);
        error = replacement_finish(&file);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return error;
}
