/* SPDX-License-Identifier: MIT */
/* peakprof's plug-in for qemu-system-arm: what QEMU calls. peakprof-run gives it the arguments
 * firmware=FILE, function=NAME, iterations=N and seconds=S; with none it only loads. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/message.h"
#include "ending.h"
#include "engine/stretches.h"
#include "flow.h"
#include "markers.h"
#include "qemu_api.h"
#include "recorder/capture/open.h"
#include "regions.h"
#include "settings/function_names.h"
#include "settings/settings.h"
#include "settings/test_case.h"

int qemu_plugin_version = 1;

static int version_in_use;
static struct firmware firmware;

/* QEMU reads the version before it calls us. From 9.0 on, which brought scoreboards, it refuses 1.
 */
static __attribute__((constructor)) void match_version(void)
{
    if (dlsym(RTLD_DEFAULT, "qemu_plugin_scoreboard_new"))
        qemu_plugin_version = 2;
}

static void on_marker_load(unsigned unused, uint32_t kind, uint64_t address, void *context)
{
    (void)unused, (void)kind, (void)context;
    markers_note_load((uint32_t)address);
}

static void on_load(unsigned unused, uint32_t kind, uint64_t address, void *instruction)
{
    (void)unused, (void)kind;
    if (address < prices[PRICE_FLASH_END])
        flow_charge(((const struct instruction *)instruction)->address, prices[PRICE_FLASH_WAIT]);
}

static void on_context(unsigned unused, uint32_t kind, uint64_t address, void *instruction)
{
    (void)unused, (void)kind;
    flow_note_context((uint32_t)address,
                      ((const struct instruction *)instruction)->traits & TRAIT_LOADS);
}

/* QEMU abandons a block at an instruction that touches a device, and runs that instruction as a
 * block of its own, with no hook but those on memory. */
static void on_lone_access(unsigned unused, uint32_t kind, uint64_t address, void *instruction)
{
    (void)unused, (void)kind, (void)address;
    flow_cut_block(((const struct instruction *)instruction)->address);
}

static void watch_memory(qemu_instruction *theirs, const struct block *block,
                         struct instruction *it)
{
    bool loads = it->traits & TRAIT_LOADS;
    bool is_on_stack = it->addressed_by == 1U << THUMB_SP;
    bool is_ours = function_around(it->address)->base.flags & PP_FUNCTION_API;
    qemu_access_hook *hooks[] = {
        block->count == 1 ? on_lone_access : NULL,
        is_ours && loads && !is_on_stack ? on_marker_load : NULL,
        prices[PRICE_FLASH_WAIT] && loads && !is_on_stack ? on_load : NULL,
        it->traits & TRAIT_MOVES_CONTEXT && (!is_on_stack || block->switches_stacks) ? on_context
                                                                                     : NULL,
    };
    for (size_t i = 0; i < PP_COUNT(hooks); i++)
        if (hooks[i])
            qemu_plugin_register_vcpu_mem_cb(theirs, hooks[i], QEMU_NO_REGISTERS,
                                             QEMU_LOADS_AND_STORES, it);
}

/* QEMU's own idea of the size is too large near the end of a page. */
static struct instruction decode(const qemu_instruction *theirs, uint64_t *digest)
{
    uint8_t copy[4] = {0};
    uintptr_t answer = qemu_plugin_insn_data(theirs, copy, sizeof(copy));
    const uint8_t *bytes = version_in_use >= QEMU_COPIES_CODE ? copy : (const uint8_t *)answer;
    uint32_t first = bytes[0] | (uint32_t)bytes[1] << 8;
    uint32_t second = thumb_is_wide(first) ? bytes[2] | (uint32_t)bytes[3] << 8 : 0;
    *digest = pp_hash_step(*digest, first << 16 | second);
    return thumb_decode((uint32_t)qemu_plugin_insn_vaddr(theirs), first, second);
}

static void on_translation(uint64_t id, qemu_block *theirs)
{
    (void)id;
    uint32_t count = (uint32_t)qemu_plugin_tb_n_insns(theirs);
    if (count == 0)
        return;
    struct instruction *instructions = g_new(struct instruction, count);
    uint64_t digest = 1;
    for (uint32_t i = 0; i < count; i++)
        instructions[i] = decode(qemu_plugin_tb_get_insn(theirs, i), &digest);
    struct block *block = block_get(instructions, count, digest);
    g_free(instructions);
    qemu_plugin_register_vcpu_tb_exec_cb(theirs, flow_enter_block, QEMU_NO_REGISTERS, block);
    for (uint32_t i = 0; i < count; i++)
        if (block->instructions[i].traits & (TRAIT_LOADS | TRAIT_STORES))
            watch_memory(qemu_plugin_tb_get_insn(theirs, i), block, &block->instructions[i]);
}

static void on_exit_of_qemu(uint64_t id, void *unused)
{
    (void)id, (void)unused;
    end_capture();
}

static void open_session(char *path)
{
    struct pp_process_record *description = &pp_session.description;
    pp_settings_note_start();
    pp_settings_read();
    pp_settings_check_names(environ);
    pp_session_add_metric("model_cycles");
    pp_session_add_metric("instructions");
    PP_COPY(description->backend, "qemu");
    PP_COPY(description->processor, TARGET_NAME);
    PP_COPY(description->model, prices_name());
    PP_COPY(description->program, path);
    description->model_digest = prices_digest();
    description->abilities = PP_DETERMINISTIC | PP_EXACT_TREES;
    pp_case_note_arguments((char *[]){path, NULL});
    pp_case_name(description->test_case);
    description->variant = pp_case_variant();
    pp_session.split_by_caller = true;
    pp_stretches_start(pp_setting_flag(PP_SETTING_LINES));
    pp_session_open();
}

static char *value_of(char *argument, const char *prefix)
{
    return g_str_has_prefix(argument, prefix) ? argument + strlen(prefix) : NULL;
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int count, char **arguments)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    char *path = NULL;
    uint64_t iterations = 0;
    double seconds = 0;
    for (int i = 0; i < count; i++) {
        char *value;
        if ((value = value_of(arguments[i], "firmware=")))
            path = value;
        if ((value = value_of(arguments[i], "function=")))
            g_ptr_array_add(patterns, value);
        if ((value = value_of(arguments[i], "iterations=")))
            iterations = g_ascii_strtoull(value, NULL, 10);
        if ((value = value_of(arguments[i], "seconds=")))
            seconds = g_ascii_strtod(value, NULL);
    }
    if (!path)
        return 0;
    const char *problem = firmware_read(path, &firmware);
    if (!problem)
        problem = prices_load();
    if (!problem && seconds > 0 && !limit_time(seconds))
        problem = g_strerror(errno);
    if (problem) {
        pp_print("cannot run %s: %s.", path, problem);
        return -1;
    }
    version_in_use = info->version;
    open_session(path);
    pp_patterns_order((void *)patterns->pdata, patterns->len);
    functions_start(&firmware, path, patterns);
    regions_start(iterations);
    markers_start(&firmware);
    flow_start(&firmware);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_atexit_cb(id, on_exit_of_qemu, NULL);
    return 0;
}
