/* SPDX-License-Identifier: MIT */
/* Which loaded file an address lies in. */
#ifndef PP_LOADED_FILES_H
#define PP_LOADED_FILES_H

#include "base/files.h"
#include "format/format.h"

struct pp_module;

/* NULL outside any file. A file loaded in the place of another is another module. Takes the lock
 * the first time that it sees one. */
const struct pp_module *pp_module_at(uintptr_t address);
/* For a signal handler: also NULL for a new module while the lock is taken. */
const struct pp_module *pp_module_at_without_waiting(uintptr_t address);
/* False where that would give NULL though `address` is in a file. */
bool pp_module_can_be_named(uintptr_t address);
/* Takes the lock. Spares most samples from meeting a new module. */
void pp_modules_add_program_and_libc(void);
pp_code pp_module_code(const struct pp_module *module, uintptr_t address);
bool pp_module_may_unload(const struct pp_module *module);
bool pp_module_is_program(uintptr_t address);

/* These leave an empty string if there is none. The first is false if the file has been deleted. */
bool pp_mapped_file(uintptr_t address, char path[PP_PATH_SIZE]);
void pp_mapped_valgrind_tool(char name[PP_PATH_SIZE]);

#endif
