/* SPDX-License-Identifier: MIT */
/* The part of QEMU's interface for plug-ins that we use. Distributions ship no header for it. */
#ifndef PP_QEMU_API_H
#define PP_QEMU_API_H

#include <stddef.h>
#include <stdint.h>

typedef struct qemu_block qemu_block;
typedef struct qemu_instruction qemu_instruction;

/* It goes on with fields that we do not read. */
struct qemu_info {
    const char *target;
    int oldest_version;
    int version;
};

enum { QEMU_NO_REGISTERS = 0, QEMU_LOADS_AND_STORES = 3 };

typedef void qemu_access_hook(unsigned cpu, uint32_t kind, uint64_t address, void *context);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*hook)(uint64_t id, qemu_block *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*hook)(uint64_t id, void *), void *context);
void qemu_plugin_register_vcpu_tb_exec_cb(qemu_block *block, void (*hook)(unsigned cpu, void *),
                                          int registers, void *context);
void qemu_plugin_register_vcpu_mem_cb(qemu_instruction *instruction, qemu_access_hook *hook,
                                      int registers, int accesses, void *context);
size_t qemu_plugin_tb_n_insns(const qemu_block *block);
qemu_instruction *qemu_plugin_tb_get_insn(const qemu_block *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const qemu_instruction *instruction);

/* One name has had two meanings. From version 3 on it copies, and takes the further arguments. */
enum { QEMU_COPIES_CODE = 3 };
uintptr_t qemu_plugin_insn_data(const qemu_instruction *instruction, void *into, size_t size);

/* What QEMU looks for in a plug-in. */
__attribute__((visibility("default"))) extern int qemu_plugin_version;
__attribute__((visibility("default"))) int
qemu_plugin_install(uint64_t id, const struct qemu_info *info, int count, char **arguments);

#endif
