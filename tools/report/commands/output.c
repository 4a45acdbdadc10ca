/* SPDX-License-Identifier: MIT */
#include "output.h"

#include <fcntl.h>
#include <glib.h>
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

const char *capture_obstacle(const char *path)
{
    struct stat status;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (!*path)
        return "the path is empty";
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (g_str_has_prefix(absolute, "/dev/") && !g_str_has_prefix(absolute, "/dev/shm/"))
        return "a capture is a file of its own";
    if (exists && status.st_size && !is_capture_file(path))
        return "it exists and is not a capture; remove it, or choose another name";
    return NULL;
}
