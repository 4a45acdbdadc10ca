/* SPDX-License-Identifier: MIT */
/* Getting the hooks into the processes of a native run with --function. */
#include <elf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "plan/plan.h"
#include "run.h"

char *find_hooks(void)
{
    g_autofree char *path = PP_HAVE_HOOKS ? find_tool_file(PP_HOOKS_FILE, "../lib/hooks") : NULL;
    return path ? realpath(path, NULL) : NULL;
}

const char *why_not_preloaded(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                     (status.st_mode & S_ISGID && status.st_gid != getgid())))
        return "it is set-id, so the loader takes no hooks into it";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    GElf_Phdr segment;
    const char *reason = NULL;
    if (elf && gelf_getehdr(elf, &header)) {
        reason = "it is linked statically, so no loader takes hooks into it";
        for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
            if (segment.p_type == PT_INTERP)
                reason = NULL;
        if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64)
            reason = "it is no x86-64 program";
    }
    elf_end(elf);
    close(fd);
    return reason;
}

void prepare_hooks(struct request *request)
{
    if (!PP_HAVE_HOOKS)
        fail(EXIT_USAGE, "this peakprof was built without its hooks, which need x86-64 and Zydis 4 "
                         "(apt install libzydis-dev); --function works only under Valgrind.");
    if (!(request->hooks = find_hooks()))
        fail(EXIT_USAGE, "%s is not in %s; set PEAKPROF_TOOL_DIR to its folder.", PP_HOOKS_FILE,
             PP_TOOL_DIR);
    /* LD_PRELOAD has no way to quote these, so the planner holds the file open. */
    if (strpbrk(request->hooks, " :$"))
        request->hooks_file = open(request->hooks, O_RDONLY | O_CLOEXEC);
    g_autofree char *program = g_find_program_in_path(request->command[0]);
    const char *reason = why_not_preloaded(program);
    request->is_unhookable = reason != NULL;
    if (reason)
        notify("--function cannot hook %s: %s. It runs unhooked; with no --backend, Valgrind can "
               "count a static program.",
               request->command[0], reason);
}

static char **add_to_list(char **environment, const char *name, const char *item, bool is_first)
{
    const char *old = g_environ_getenv(environment, name);
    g_autofree char *list =
        !old || !*old ? g_strdup(item)
                      : g_strjoin(":", is_first ? item : old, is_first ? old : item, NULL);
    return g_environ_setenv(environment, name, list, true);
}

char **preload_hooks(char **environment, const struct request *request, pid_t planner)
{
    g_autofree char *held = g_strdup_printf("/proc/%d/fd/%d", (int)planner, request->hooks_file);
    environment = add_to_list(environment, "LD_PRELOAD",
                              request->hooks_file < 0 ? request->hooks : held, false);
    /* AddressSanitizer insists on being the first library, lest another have its own malloc. */
    return add_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", true);
}
