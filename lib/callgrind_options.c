/* SPDX-License-Identifier: MIT */
#include "callgrind_options.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/files.h"
#include "base/host.h"
#include "base/message.h"
#include "base/text.h"
#include "lib/stacks/loaded_files.h"
#include "vg_backend.h"

enum { TEXT_SIZE = 8192, MOST_WORDS = 1024 };

static char separate_threads[] = "--separate-threads=yes";

/* Words with a zero behind each. The first are from ~/.valgrindrc, VALGRIND_OPTS, ./.valgrindrc. */
static char defaults[3 * TEXT_SIZE];
static char command_line[TEXT_SIZE];

/* Valgrind hides its own options from /proc/self/cmdline, but not from the thread's. */
static void read_options(void)
{
    if (command_line[0])
        return;
    char path[PP_PATH_SIZE];
    const char *home = pp_host_getenv("HOME");
    pp_format(path, sizeof(path), "%s/.valgrindrc", home ? home : "");
    pp_file_read_text(path, defaults, TEXT_SIZE);
    pp_copy(defaults + TEXT_SIZE, TEXT_SIZE, pp_span_of(pp_host_getenv("VALGRIND_OPTS")));
    pp_file_read_text(".valgrindrc", defaults + sizeof(defaults) - TEXT_SIZE, TEXT_SIZE);
    for (char *at = defaults; at < defaults + sizeof(defaults); at++)
        if ((unsigned char)*at <= ' ')
            *at = '\0';
    pp_file_read_text("/proc/thread-self/cmdline", command_line, TEXT_SIZE - 1);
}

static char *next_word(char *word)
{
    return word + strlen(word) + 1;
}

const char *pp_callgrind_option(const char *prefix)
{
    const char *value = NULL;
    read_options();
    for (char *word = defaults; word < defaults + sizeof(defaults); word = next_word(word))
        if (pp_has_prefix(pp_span_of(word), prefix))
            value = word + strlen(prefix);
    for (char *word = next_word(command_line); *word == '-'; word = next_word(word))
        if (pp_has_prefix(pp_span_of(word), prefix))
            value = word + strlen(prefix);
    return value;
}

/* The names that a file imports lie in its first segment. */
static int names_thread_creation(struct dl_phdr_info *file, size_t size, void *unused)
{
    static const char *const names[] = {"pthread_create", "thrd_create"};
    (void)size;
    (void)unused;
    if (strstr(file->dlpi_name, "/libc.so") || strstr(file->dlpi_name, "/libpthread.so") ||
        strstr(file->dlpi_name, "/libpeakprof.so"))
        return false;
    const ElfW(Phdr) *first = file->dlpi_phdr;
    while (first->p_type != PT_LOAD)
        first++;
    for (size_t i = 0; i < PP_COUNT(names) && first->p_flags & PF_R; i++)
        if (memmem((const void *)(file->dlpi_addr + first->p_vaddr), first->p_filesz, names[i],
                   strlen(names[i]) + 1))
            return true;
    return false;
}

static bool needs_restart(void)
{
    char tool[PP_PATH_SIZE];
    pp_mapped_valgrind_tool(tool);
    return strcmp(tool, "callgrind") == 0 && !pp_callgrind_option("--separate-threads=") &&
           pp_vg_request_or(UINTPTR_MAX, PP_CALLGRIND_GET_TOTAL, 0, 0, 0) == UINTPTR_MAX &&
           (!getauxval(AT_BASE) || dl_iterate_phdr(names_thread_creation, NULL)) &&
           pp_loaded_with_program();
}

/* Valgrind follows the exec by itself, and takes further options from the environment. */
static void restart_as_child(char *program, char **arguments)
{
    static char options[TEXT_SIZE];
    const char *before = getenv("VALGRIND_OPTS");
    pp_format(options, sizeof(options), "%s %s", separate_threads, before ? before : "");
    setenv("VALGRIND_OPTS", options, 1);
    execvp(program, arguments);
    setenv("VALGRIND_OPTS", options + sizeof(separate_threads), 1);
}

void pp_callgrind_restart(char **arguments)
{
    static char *words[MOST_WORDS];
    if (!arguments || !arguments[0] || !needs_restart() || !command_line[0])
        return;
    if (pp_equals(pp_span_of(pp_callgrind_option("--trace-children=")), "yes")) {
        restart_as_child(arguments[0], arguments);
        return;
    }
    size_t count = 0;
    words[count++] = command_line;
    words[count++] = separate_threads;
    char *word = next_word(command_line);
    for (; *word == '-' && count < MOST_WORDS; word = next_word(word))
        words[count++] = word;
    while (*arguments && count < MOST_WORDS)
        words[count++] = *arguments++;
    if (*word && count < MOST_WORDS)
        execvp(words[0], words);
}
