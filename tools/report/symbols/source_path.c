/* SPDX-License-Identifier: MIT */
#include "source_path.h"

#include <stdlib.h>
#include <string.h>

#include "tools/report/util/intern.h"

static const char *without_dots(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **part = parts; *part; part++) {
        bool up = strcmp(*part, "..") == 0;
        if (up && kept->len && strcmp(kept->pdata[kept->len - 1], "..") != 0)
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (up ? path[0] != '/' : **part && strcmp(*part, ".") != 0)
            g_ptr_array_add(kept, *part);
    }
    g_ptr_array_add(kept, NULL);
    g_autofree char *joined = g_strjoinv("/", (char **)kept->pdata);
    return intern_format("%s%s", path[0] == '/' ? "/" : "", joined);
}

/* libdw has put the folder before some names already, which shows only if it is relative. */
static bool is_within(const char *folder, const char *file)
{
    return file[0] == '/' || (g_str_has_prefix(file, folder) && file[strlen(folder)] == '/');
}

const char *source_path(const char *folder, const char *file)
{
    g_autofree char *whole =
        !folder || is_within(folder, file) ? g_strdup(file) : g_build_filename(folder, file, NULL);
    const char *plain = without_dots(whole);
    /* `..` after a symbolic link leads elsewhere, as in /lib/gcc/../../include with a merged /usr.
     */
    if (whole[0] == '/' && strstr(whole, "/../") && !g_file_test(plain, G_FILE_TEST_EXISTS)) {
        g_autofree char *real = realpath(whole, NULL);
        if (real)
            return intern(real);
    }
    return plain;
}
