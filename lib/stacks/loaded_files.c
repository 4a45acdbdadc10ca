/* SPDX-License-Identifier: MIT */
#include "loaded_files.h"

#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/host.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"
#include "lib/host/lock.h"
#include "lib/unwind/objects.h"
#include "recorder/capture/modules.h"

enum { BUCKETS = 64 };

struct pp_module {
    const struct pp_module *next;
    uintptr_t header;
    uintptr_t bias;
    uint32_t index;
    bool may_unload;
    /* What tells it from the next file at the same address. */
    const uint8_t *loaded_build_id;
    uint32_t build_id_size;
    uint8_t build_id[64];
    uint64_t name_hash;
};

static const struct pp_module *modules[BUCKETS];

bool pp_module_is_program(uintptr_t address)
{
    struct pp_object object;
    return pp_object_at(address, &object) && !object.name[0];
}

/* `take` replaces the line of the mapping that it wants with its answer. Empty if it wants none. */
static void find_mapping(char answer[PP_PATH_SIZE], bool (*take)(char *line, const void *context),
                         const void *context)
{
    int fd = pp_own_proc_open("maps");
    if (fd < 0 || !pp_file_find_line(fd, answer, PP_PATH_SIZE, take, context))
        answer[0] = '\0';
    if (fd >= 0)
        pp_file_close(fd);
}

static bool take_holder(char *line, const void *context)
{
    uintptr_t address = *(const uintptr_t *)context;
    char *rest;
    return address >= strtoull(line, &rest, 16) && *rest == '-' &&
           address < strtoull(rest + 1, NULL, 16) &&
           pp_copy(line, PP_PATH_SIZE, pp_span_of(strpbrk(line, "/[")));
}

bool pp_mapped_file(uintptr_t address, char path[PP_PATH_SIZE])
{
    find_mapping(path, take_holder, &address);
    char *remark = strstr(path, " (deleted)");
    if (remark)
        *remark = '\0';
    return !remark;
}

/* A tool's file is named NAME-ARCH-linux. */
static bool take_tool(char *line, const void *unused)
{
    (void)unused;
    struct pp_span rest;
    struct pp_span name;
    struct pp_span part;
    if (!pp_split_last(pp_span_of(line), '/', &rest, &name) ||
        !pp_split_last(name, '-', &name, &part) || !pp_equals(part, "linux") ||
        !pp_split_last(name, '-', &name, &part))
        return false;
    return pp_copy(line, PP_PATH_SIZE, name);
}

void pp_mapped_valgrind_tool(char name[PP_PATH_SIZE])
{
    find_mapping(name, take_tool, NULL);
}

__attribute__((no_sanitize("address"))) static const struct pp_module *
find_known(const struct pp_object *object)
{
    const struct pp_module *module =
        PP_ACQUIRE(modules[object->header / PP_SMALLEST_PAGE % BUCKETS]);
    for (; module; module = module->next) {
        if (module->header != object->header)
            continue;
        if (module->build_id_size
                ? memcmp(module->loaded_build_id, module->build_id, module->build_id_size) == 0
                : module->name_hash == pp_hash_text(pp_span_of(object->name)))
            break;
    }
    return module;
}

/* A relative name stops being true when the program changes its folder, and a descriptor's when it
 * ends. Only a build-id would show that the file has been replaced since it was loaded. */
static bool name_will_do(const char *name, const struct pp_image *image)
{
    struct pp_file_info file;
    return name[0] == '/' && image->build_id && !pp_has_prefix(pp_span_of(name), "/proc/") &&
           !pp_has_prefix(pp_span_of(name), "/dev/fd/") && pp_file_inspect(-1, name, &file) == 0;
}

static const struct pp_module *add(const struct pp_object *object)
{
    static char path[PP_PATH_SIZE];
    struct pp_image image;
    struct pp_module *module =
        pp_image_read(object->header, &image) ? pp_allocate(sizeof(*module)) : NULL;
    if (!module)
        return NULL;
    path[0] = '\0';
    if (!name_will_do(object->name, &image))
        image.is_deleted = !pp_mapped_file(object->header, path);
    if (!path[0] && object->name[0] == '/')
        PP_COPY(path, object->name);
    uintptr_t in_libc = (uintptr_t)gnu_get_libc_version();
    const struct pp_module **bucket = &modules[object->header / PP_SMALLEST_PAGE % BUCKETS];
    *module = (struct pp_module){
        .next = *bucket,
        .header = object->header,
        .bias = image.bias,
        .index = pp_module_index(path, &image),
        .may_unload = object->name[0] && !(in_libc >= object->header && in_libc < image.end),
        .loaded_build_id = image.build_id,
        .build_id_size = image.build_id_size,
        .name_hash = pp_hash_text(pp_span_of(object->name)),
    };
    if (image.build_id)
        memcpy(module->build_id, image.build_id, image.build_id_size);
    PP_PUBLISH(*bucket, module);
    return module;
}

static const struct pp_module *look_up(uintptr_t address, bool may_wait)
{
    struct pp_object object;
    if (!pp_object_at(address, &object))
        return NULL;
    const struct pp_module *module = find_known(&object);
    if (module)
        return module;
    if (may_wait)
        pp_host_lock();
    else if (!pp_host_try_lock())
        return NULL;
    module = find_known(&object);
    if (!module)
        module = add(&object);
    pp_host_unlock();
    return module;
}

const struct pp_module *pp_module_at(uintptr_t address)
{
    return look_up(address, true);
}

const struct pp_module *pp_module_at_without_waiting(uintptr_t address)
{
    return look_up(address, false);
}

bool pp_module_can_be_named(uintptr_t address)
{
    struct pp_object object;
    return look_up(address, false) || !pp_object_at(address, &object);
}

void pp_modules_add_program_and_libc(void)
{
    pp_module_at(getauxval(AT_ENTRY));
    pp_module_at((uintptr_t)gnu_get_libc_version());
}

pp_code pp_module_code(const struct pp_module *module, uintptr_t address)
{
    return module && module->index ? PP_CODE(module->index, address - module->bias)
                                   : PP_CODE(PP_MODULE_NONE, address);
}

bool pp_module_may_unload(const struct pp_module *module)
{
    return module && module->may_unload;
}
