/* SPDX-License-Identifier: MIT */
/* Finding the files that were built or installed with this program. */
#include <unistd.h>

#include "config.h"
#include "run.h"

char *beside_self(const char *path)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    return g_build_filename(folder, path, NULL);
}

char *find_tool_file(const char *name, const char *in_build)
{
    /* From an installed program, within a build folder, and where it was installed. */
    g_autofree char *installed = beside_self(PP_TOOL_DIR_FROM_BIN);
    g_autofree char *built = beside_self(in_build);
    const char *chosen = g_getenv(pp_setting_name(PP_SETTING_TOOL_DIR));
    const char *folders[] = {chosen && *chosen ? chosen : installed, installed, built, PP_TOOL_DIR};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], name, NULL);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}
