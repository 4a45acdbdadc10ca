/* SPDX-License-Identifier: MIT */
/* Files through bare system calls: safe in a signal handler, and no cancellation points.
 * Failures are negative errno values. */
#ifndef PP_FILES_H
#define PP_FILES_H

#include "compiler.h"

enum { PP_PATH_SIZE = 4096 };

enum pp_file_kind { PP_FILE_REGULAR, PP_FILE_LINK, PP_FILE_OTHER };

struct pp_file_info {
    enum pp_file_kind kind;
    uint64_t identity; /* of the device and inode */
    uint64_t size;
    uint64_t modified; /* ns since 1970 */
    uint32_t user;
};

enum pp_open_mode { PP_OPEN_READ, PP_OPEN_UPDATE, PP_OPEN_NEW };

/* Only PP_OPEN_READ follows a link. A new file has mode 0600. */
int pp_file_open(const char *path, enum pp_open_mode mode);
void pp_file_close(int fd);
/* Of `fd` when `path` is NULL. Does not follow a link. */
int pp_file_inspect(int fd, const char *path, struct pp_file_info *info);
int pp_file_seek(int fd, uint64_t offset);
long pp_file_read(int fd, void *buffer, size_t size);
/* False unless it got all `size` bytes. */
bool pp_file_read_at(int fd, uint64_t offset, void *into, size_t size);
/* Reads on until a line `is_wanted`, and leaves that in `line`, cut to `size`. */
bool pp_file_find_line(int fd, char *line, size_t size,
                       bool (*is_wanted)(char *line, const void *context), const void *context);
/* Reads a small file into `text`, which is left empty on failure. */
long pp_file_read_text(const char *path, char *text, size_t size);
/* Writes at the file's position, which is `file_size`. Never raises SIGXFSZ. */
int pp_file_append(int fd, uint64_t file_size, const void *data, size_t size);
/* Without waiting. The lock lasts as long as any mapping of the file. */
int pp_file_lock(int fd);
int pp_file_rename(const char *from, const char *to);
int pp_file_remove(const char *path);
/* -EEXIST if there is a file at `to`. */
int pp_file_rename_to_new(const char *from, const char *to);
/* Whether somebody else holds pp_file_lock(). */
bool pp_file_is_locked(int fd);
/* A mark is a shared lock on one byte. A folder can have it, and it lasts until `fd` is closed. */
int pp_file_mark(int fd, uint64_t byte);
bool pp_file_has_mark(int fd, uint64_t byte);
/* Makes the file this long with a hole, if the limit on file sizes allows. */
int pp_file_stretch(int fd, uint64_t size);
int pp_file_sync(int fd);
/* Calls `visit` with each name in the folder until it returns false. */
void pp_folder_visit(const char *folder, bool (*visit)(const char *name, void *context),
                     void *context);
uint32_t pp_user_id(void);

#endif
