/* SPDX-License-Identifier: MIT */
/* Runs each file as an iteration of the region "input". */
#include <dirent.h>
#include <errno.h>
#include <peakprof.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_TAG = 255, MAX_FOLDER_DEPTH = 32 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *count, char ***arguments);

static peakprof_region *region;
static unsigned long file_count;

static _Noreturn void give_up(const char *path, const char *problem)
{
    fputs("peakprof: cannot replay ", stderr);
    for (; *path; path++)
        fputc((unsigned char)*path < ' ' ? '?' : *path, stderr);
    fprintf(stderr, ": %s.\n", problem);
    /* Left open, it keeps the gate from passing the files that did run. */
    if (region)
        peakprof_region_begin(region);
    exit(2);
}

/* Not inlined, so that the tree has one root, and the target lies right below it. */
__attribute__((noinline)) static void replay_input(const uint8_t *bytes, size_t size)
{
    peakprof_region_begin(region);
    LLVMFuzzerTestOneInput(bytes, size);
    peakprof_region_end(region);
    __asm__ volatile("");
}

static void replay_file(const char *path, size_t size)
{
    FILE *file = fopen(path, "rbe");
    /* Of its exact size, as libFuzzer gives it, so that a sanitizer sees a read past the end. */
    uint8_t *bytes = file ? malloc(size ? size : 1) : NULL;
    if (!bytes)
        give_up(path, strerror(errno));
    if (fread(bytes, 1, size, file) != size)
        give_up(path, "it cannot be read whole");
    fclose(file);
    size_t length = strlen(path);
    peakprof_tag_string("file", path + (length > LONGEST_TAG ? length - LONGEST_TAG : 0));
    peakprof_tag_int("bytes", (int64_t)size);
    replay_input(bytes, size);
    free(bytes);
    file_count++;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void replay(const char *path, unsigned depth)
{
    struct stat status;
    if (stat(path, &status) != 0)
        give_up(path, strerror(errno));
    if (S_ISREG(status.st_mode)) {
        replay_file(path, (size_t)status.st_size);
        return;
    }
    if (!S_ISDIR(status.st_mode))
        give_up(path, "it is neither a file nor a folder");
    if (depth == MAX_FOLDER_DEPTH)
        give_up(path, "it lies over 32 folders deep, or in a circle of links");
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, versionsort);
    if (count < 0)
        give_up(path, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *inner;
        bool has_slash = path[strlen(path) - 1] == '/';
        if (asprintf(&inner, "%s%s%s", path, has_slash ? "" : "/", entries[i]->d_name) < 0)
            give_up(path, strerror(errno));
        replay(inner, depth + 1);
        free(inner);
        free(entries[i]);
    }
    free(entries);
}

int main(int count, char **arguments)
{
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&count, &arguments);
    region = peakprof_region_get("input");
    /* Options are libFuzzer's, or the target's. */
    for (int i = 1; i < count; i++)
        if (arguments[i][0] != '-')
            replay(arguments[i], 0);
    if (file_count)
        return 0;
    fprintf(stderr, "peakprof: there is no file to replay. Usage: %s FILE|FOLDER...\n",
            arguments[0]);
    return 2;
}
