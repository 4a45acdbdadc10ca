/* SPDX-License-Identifier: MIT */
#include "own_code.h"

#include <string.h>

#include "tools/report/util/intern.h"
#include "tools/report/util/short_name.h"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

/* Where compilers and package managers keep what they bring, under any prefix. */
static bool names_toolchain(const char *path)
{
    static const char *const folders[] = {
        "/include/c++/", "/lib/gcc/",         "/lib/clang/",         "/libstdc++-v3/",
        "/libgcc/",      "/usr/include/",     "/usr/local/include/", "/vcpkg_installed/",
        "/.conan",       "/.cargo/registry/", "/site-packages/",     "/dist-packages/",
        "/sysdeps/"};
    for (size_t i = 0; i < PP_COUNT(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    return starts_with_any(
        path, (const char *[]){"/rustc/", "/usr/src/rustc-", "/nix/store/", "/opt/ros/", NULL});
}

/* Every node of a tree asks. */
static bool is_in_toolchain(const char *path)
{
    static GHashTable *answers;
    void *answer;
    if (!g_hash_table_lookup_extended(intern_cache(&answers, NULL), path, NULL, &answer))
        g_hash_table_insert(answers, (void *)path, answer = GINT_TO_POINTER(names_toolchain(path)));
    return answer != NULL;
}

static bool is_installed(const struct module *module)
{
    static const char *const folders[] = {"/lib/",    "/lib64/",        "/lib32/",
                                          "/usr/lib", "/usr/local/lib", NULL};
    if (!module)
        return false;
    /* The user's program may be installed too, and the kernel's vDSO has no folder. */
    const char *name = strrchr(module->path, '/');
    return !name || (strstr(name, ".so") &&
                     (starts_with_any(module->path, folders) || is_in_toolchain(module->path)));
}

bool is_own_line(const struct frame *frame, const struct location *place)
{
    return frame->file && !g_str_has_suffix(frame->function, IMPLICIT_MEMBER) &&
           !is_in_toolchain(frame->file) && !is_installed(place->module);
}

bool may_be_own_function(const struct location *function)
{
    static const char *const reserved[] = {"std::",           "__", "[", "operator new",
                                           "operator delete", NULL};
    return !is_installed(function->module) && !is_offset(function->function) &&
           !starts_with_any(short_name(function->function), reserved);
}
