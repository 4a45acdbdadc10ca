/* SPDX-License-Identifier: MIT */
#include "firmware_run.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator.h"
#include "settings/quantity.h"
#include "tools/qemu/firmware.h"
#include "tools/qemu/prices.h"

static struct {
    char *target;
    char *board;
    char **qemu;
    char *iterations;
    char *seconds;
    gboolean dumps_prices;
} typed;

const GOptionEntry firmware_options[] = {
    {"target", 0, 0, G_OPTION_ARG_FILENAME, &typed.target,
     "PROGRAM is firmware, to run under QEMU; with it go the next five", TARGET_NAME},
    {"board", 0, 0, G_OPTION_ARG_FILENAME, &typed.board, "QEMU's board (" DEFAULT_BOARD ")", "B"},
    {"qemu", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &typed.qemu, "QEMU's own options; repeats",
     "'OPTION...'"},
    {"iterations", 0, 0, G_OPTION_ARG_FILENAME, &typed.iterations,
     "End the run when a region has had so many", "N"},
    {"seconds", 0, 0, G_OPTION_ARG_FILENAME, &typed.seconds, "End the run after so long", "S"},
    {"dump-prices", 0, 0, G_OPTION_ARG_NONE, &typed.dumps_prices,
     "Print the table of cycles, to edit for PEAKPROF_MODEL", NULL},
    {0},
};

bool has_target(void)
{
    return typed.target != NULL;
}

void apply_firmware_options(void)
{
    if (!typed.target) {
        if (typed.board || typed.qemu || typed.iterations || typed.seconds || typed.dumps_prices)
            fail(EXIT_USAGE, "--board, --qemu, --iterations, --seconds and --dump-prices are for "
                             "firmware, and need --target " TARGET_NAME ".");
        return;
    }
    if (!pp_is_word(pp_trim(pp_span_of(typed.target)), TARGET_NAME))
        fail(EXIT_USAGE, "the target \"%s\" is unknown; the only one is " TARGET_NAME ".",
             typed.target);
    const char *problem = prices_load();
    if (problem)
        fail(EXIT_USAGE, "%s.", problem);
    if (typed.dumps_prices) {
        prices_print(stdout);
        _Exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_USAGE);
    }
}

static void add_limits(GString *plugin)
{
    enum { MOST_SECONDS = 10000000 };
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (typed.iterations) {
        uint64_t count = 0;
        if (pp_parse_count(pp_trim(pp_span_of(typed.iterations)), &count) || count == 0)
            fail(EXIT_USAGE, "--iterations takes a number from 1, not \"%s\".", typed.iterations);
        g_snprintf(number, sizeof(number), "%" G_GUINT64_FORMAT, count);
        emulator_append(plugin, "iterations", number);
    }
    if (typed.seconds) {
        char *rest;
        double seconds = g_ascii_strtod(typed.seconds, &rest);
        struct pp_span unit = pp_trim(pp_span_of(rest));
        if (!(seconds >= 0.001 && seconds <= MOST_SECONDS) ||
            (unit.length && !pp_is_word(unit, "s")))
            fail(EXIT_USAGE, "--seconds takes a number from 0.001 to 10,000,000, not \"%s\".",
                 typed.seconds);
        emulator_append(plugin, "seconds", g_ascii_dtostr(number, sizeof(number), seconds));
    }
}

static bool holds(const GArray *memory, struct address_range needed)
{
    for (guint i = 0; i < memory->len; i++) {
        const struct address_range *range = &g_array_index(memory, struct address_range, i);
        if (needed.start >= range->start && needed.end <= range->end)
            return true;
    }
    return false;
}

static G_GNUC_NORETURN void refuse_memory(const char *what, uint64_t address, const char *board,
                                          const GArray *memory)
{
    enum { MOST_SHOWN = 8, STM32_FLASH = 0x08 };
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(memory->len, MOST_SHOWN); i++) {
        const struct address_range *range = &g_array_index(memory, struct address_range, i);
        g_string_append_printf(list, "%s0x%08jx-0x%08jx", i ? ", " : "", (uintmax_t)range->start,
                               (uintmax_t)range->end - 1);
    }
    bool is_stm32 = address >> 24 == STM32_FLASH && strcmp(board, DEFAULT_BOARD) == 0;
    fail(EXIT_USAGE,
         "the firmware's memory map does not fit the board %s: it has %s at 0x%08jx, and the "
         "board's memory is %s. Change the linker script, or choose another --board%s.",
         board, what, (uintmax_t)address, list->len ? list->str : "none",
         is_stm32 ? ", such as netduinoplus2 for an STM32F4" : "");
}

/* QEMU would drop what does not fit without a word. */
static void require_memory(const struct firmware *firmware, const char *board, const GArray *memory)
{
    for (guint i = 0; i < firmware->memory->len; i++) {
        struct address_range needed = g_array_index(firmware->memory, struct address_range, i);
        if (!holds(memory, needed))
            refuse_memory("a segment", needed.start, board, memory);
    }
    uint32_t top = firmware_vector(firmware, VECTOR_STACK);
    if (top && !holds(memory, (struct address_range){top - 1, top}))
        refuse_memory("its stack", top, board, memory);
}

/* Firmware may run for ever, so these cannot wait for its end. */
static void require_regions(const struct firmware *firmware, const char *file, char **functions)
{
    if (!functions && firmware->wires->len == 0)
        fail(EXIT_USAGE,
             "%s marks no region. Name a function or an interrupt's handler with --function, or "
             "mark one with peakprof.h.",
             file);
    if (functions && !explain_unmatched_in(file, functions, NULL))
        fail(EXIT_USAGE, "%s was not run.", file);
}

static void add_words(GPtrArray *command, const char *text)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, &error))
        fail(EXIT_USAGE, "--qemu \"%s\": %s.", text, error->message);
    for (char **word = words; *word; word++)
        g_ptr_array_add(command, g_strdup(*word));
}

static bool user_passes(const char *option)
{
    for (char **text = typed.qemu; text && *text; text++)
        if (strstr(*text, option))
            return true;
    return false;
}

/* QEMU's "stdio" would leave our terminal non-blocking; and a socket cannot be opened by name. */
static void add_console(GPtrArray *command)
{
    int output = open("/dev/stdout", O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK);
    if (output >= 0) {
        close(output);
        add_words(command, "-chardev file,id=peakprof,path=/dev/stdout,append=on,mux=on");
    } else {
        add_words(command, "-chardev stdio,id=peakprof,mux=on");
    }
    add_words(command, "-semihosting-config enable=on,target=native,chardev=peakprof");
    if (!user_passes("-serial"))
        add_words(command, "-serial chardev:peakprof");
}

static GPtrArray *full_command(const struct board *board, const char *file, char **functions)
{
    g_autoptr(GString) plugin = emulator_plugin();
    emulator_append(plugin, "firmware", file);
    for (char **name = functions; name && *name; name++)
        emulator_append(plugin, "function", *name);
    add_limits(plugin);
    GPtrArray *command = emulator_command(board->name);
    /* A network that leads nowhere; with none, QEMU warns about a board's controller. */
    if (!user_passes("-nic") && !user_passes("-net"))
        add_words(command, board->has_network ? "-nic user,restrict=on,ipv6=off" : "-nic none");
    /* Timers follow the instructions, so each run is the same. At 32 ns for each, the default
     * board's 25 MHz pass about as fast as on a chip. */
    add_words(command, "-icount shift=5,sleep=off");
    add_console(command);
    const char *const options[] = {"-kernel", file, "-plugin", plugin->str};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_ptr_array_add(command, g_strdup(options[i]));
    for (char **text = typed.qemu; text && *text; text++)
        add_words(command, *text);
    g_ptr_array_add(command, NULL);
    return command;
}

int run_firmware(const struct request *request, char *path, bool has_options_for_programs)
{
    const char *file = request->command[0];
    if (has_options_for_programs)
        fail(EXIT_USAGE, "--backend, --compare, --tag and --waits do not go with --target.");
    if (request->command[1])
        fail(EXIT_USAGE, "firmware takes no arguments, such as %s; options go before the file.",
             request->command[1]);
    static struct firmware firmware;
    const char *problem = firmware_read(file, &firmware);
    if (problem)
        fail(EXIT_USAGE, "cannot run %s: %s.", file, problem);
    struct board board = emulator_inspect(typed.board ? g_strstrip(typed.board) : DEFAULT_BOARD);
    g_autoptr(GPtrArray) command = full_command(&board, file, request->functions);
    require_memory(&firmware, board.name, board.memory);
    g_array_unref(board.memory);
    require_regions(&firmware, file, request->functions);
    if (!typed.iterations && !typed.seconds && isatty(STDERR_FILENO))
        notify("running %s until it exits; Ctrl-C ends it with a report.", file);

    struct request emulation = *request;
    emulation.command = (char **)command->pdata;
    emulation.functions = NULL;
    emulation.backend = "qemu";
    emulation.ignores_waits = true;
    take_signals();
    int status = measure(&emulation, &path, NULL);
    if (path && request->functions)
        explain_unmatched_in(file, request->functions, path);
    if (path && run_report(show_command, (const char *[]){"show", "--", path, NULL}))
        notify("wrote %s.", path);
    g_free(path);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT)
        return status;
    notify("QEMU gave up. If it says \"Lockup\", the firmware took a fault that it could not "
           "handle, as with a bad stack or no HardFault handler; --qemu '-d int' tells which.");
    return W_EXITCODE(EXIT_FAILURE, 0);
}
