/* SPDX-License-Identifier: MIT */
#include "modules.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/message.h"
#include "code/exports.h"
#include "incidents.h"
#include "session.h"
#include "store.h"

/* Outlives a fork, after which it is recorded again. */
struct module {
    struct module *next;
    size_t size;
    uint64_t exports_digest;
    struct pp_module_record record;
};

static struct module *modules;

static void record_module(const struct module *module)
{
    struct pp_section *section = pp_store_add(sizeof(module->record), module->size);
    if (section) {
        __builtin_memcpy(section + 1, &module->record.section + 1, module->size - sizeof(*section));
        pp_store_publish(section, PP_SECTION_MODULE);
    }
}

static bool holds(const struct pp_module_record *record, const struct pp_array *array,
                  const void *bytes, size_t size)
{
    return array->count == size && pp_same_bytes((const char *)record + array->offset, bytes, size);
}

struct export_list {
    size_t size;
    uint64_t digest;
};

/* Writes it to `text`, unless that is NULL. */
static struct export_list list_exports(const struct pp_image *image, char *text)
{
    enum { MAX_BYTES = 4 << 20 };
    struct export_list list = {0};
    struct pp_exports exports = image->is_deleted ? pp_exports_of(image) : (struct pp_exports){0};
    for (struct pp_export function;
         list.size < MAX_BYTES && pp_exports_next(&exports, &function);) {
        char numbers[40];
        pp_format(numbers, sizeof(numbers), "%llx %llx ", (unsigned long long)function.address,
                  (unsigned long long)function.size);
        struct pp_span parts[] = {pp_span_of(numbers), pp_span_of(function.name), pp_span_of("\n")};
        for (size_t i = 0; i < PP_COUNT(parts); i++) {
            if (text)
                __builtin_memcpy(text + list.size, parts[i].start, parts[i].length);
            list.size += parts[i].length;
            list.digest = pp_hash_step(list.digest, pp_hash_text(parts[i]));
        }
    }
    return list;
}

uint32_t pp_module_index(const char *path, const struct pp_image *image)
{
    struct pp_span name = pp_span_of(path);
    struct pp_file_info file = {0};
    int fd = image->build_id || image->is_deleted ? -1 : pp_file_open(path, PP_OPEN_READ);
    if (fd >= 0) {
        pp_file_inspect(fd, NULL, &file);
        pp_file_close(fd);
    }
    struct export_list exports = list_exports(image, NULL);
    for (const struct module *module = modules; module; module = module->next) {
        const struct pp_module_record *known = &module->record;
        if (holds(known, &known->path, path, name.length) && known->modified == file.modified &&
            module->exports_digest == exports.digest &&
            holds(known, &known->build_id, image->build_id,
                  image->build_id ? image->build_id_size : 0))
            return known->index;
    }
    struct pp_module_record layout = {.file_size = file.size,
                                      .modified = file.modified,
                                      .index = modules ? modules->record.index + 1 : 1};
    size_t size = sizeof(layout);
    layout.build_id = pp_array_append(&size, 1, image->build_id_size);
    layout.path = pp_array_append(&size, 1, name.length);
    layout.exports = pp_array_append(&size, 1, exports.size);
    struct module *module = layout.index < PP_MODULE_SYMBOL
                                ? pp_allocate(offsetof(struct module, record) + size)
                                : NULL;
    if (!module) {
        pp_incident(PP_NO_MEMORY, NULL);
        return PP_MODULE_NONE;
    }
    *module = (struct module){modules, size, exports.digest, layout};
    list_exports(image, PP_ITEMS(&module->record, exports));
    if (image->build_id)
        __builtin_memcpy(PP_ITEMS(&module->record, build_id), image->build_id,
                         image->build_id_size);
    __builtin_memcpy(PP_ITEMS(&module->record, path), path, name.length);
    modules = module;
    if (pp_session.process)
        record_module(module);
    return layout.index;
}

void pp_modules_record(void)
{
    for (const struct module *module = modules; module; module = module->next)
        record_module(module);
}
