/* SPDX-License-Identifier: MIT */
/* Code as a merged capture stores it: each address with its name, so that no binary is needed. */
#include <string.h>

#include "format/pack.h"
#include "tools/report/symbols/resolver.h"
#include "tools/report/util/intern.h"
#include "writing.h"

uint32_t emit(struct writer *writer, void *record)
{
    struct pp_section *section = record;
    struct pp_section *packed = g_malloc(PP_PACKED_BOUND((size_t)section->size));
    section->id = ++writer->last_id;
    pp_section_pack(packed, section);
    g_string_append_len(writer->bytes, (const char *)packed, packed->packed_size);
    g_free(packed);
    g_free(section);
    return writer->last_id;
}

uint32_t emit_once(struct writer *writer, GHashTable *table, const void *key, void *record)
{
    uint32_t id = emit(writer, record);
    g_hash_table_insert(table, (void *)key, GUINT_TO_POINTER(id));
    return id;
}

static pp_code write_frame(struct writer *writer, const struct frame *frame)
{
    const struct stack *key = intern_stack(frame, 1);
    uint32_t id = id_of(writer->frames, key);
    if (!id) {
        struct pp_symbol_record *record = record_new(PP_SECTION_SYMBOL);
        record->line = frame->line;
        ADD_TEXT(record, function, frame->function);
        if (frame->file)
            ADD_TEXT(record, file, frame->file);
        id = emit_once(writer, writer->frames, key, record);
    }
    return PP_CODE(PP_MODULE_SYMBOL, id);
}

pp_code write_name(struct writer *writer, const char *function)
{
    return write_frame(writer, &(struct frame){.function = function});
}

static void write_frames(struct writer *writer, pp_code *codes, const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        codes[i] = write_frame(writer, &stack->frames[i]);
}

uint32_t write_stack(struct writer *writer, const struct stack *stack)
{
    uint32_t id = id_of(writer->code, stack);
    if (id || stack->count == 0)
        return id;
    struct pp_stack_record *record = record_new(PP_SECTION_STACK);
    ADD_ZEROS(record, frames, sizeof(pp_code), stack->count);
    write_frames(writer, PP_ITEMS(record, frames), stack);
    return emit_once(writer, writer->code, stack, record);
}

/* Its index; PP_MODULE_NONE once they have run out. */
static uint32_t write_module(struct writer *writer, const struct module *module)
{
    uint32_t index = id_of(writer->modules, module);
    if (index || g_hash_table_size(writer->modules) + 1 >= PP_MODULE_SYMBOL)
        return index;
    struct pp_module_record *record = record_new(PP_SECTION_MODULE);
    record->file_size = module->size;
    record->modified = module->modified;
    record->index = index = g_hash_table_size(writer->modules) + 1;
    ADD_ZEROS(record, build_id, 1, strlen(module->build_id) / 2);
    uint8_t *build_id = PP_ITEMS(record, build_id);
    for (const char *hex = module->build_id; *hex; hex += 2)
        *build_id++ = (uint8_t)(16 * g_ascii_xdigit_value(hex[0]) + g_ascii_xdigit_value(hex[1]));
    emit(writer, ADD_TEXT(record, path, module->path));
    g_hash_table_insert(writer->modules, (void *)module, GUINT_TO_POINTER(index));
    return index;
}

pp_code write_location(struct writer *writer, const struct location *location)
{
    if (!location)
        return 0;
    uint32_t id = id_of(writer->code, location);
    if (id)
        return PP_CODE(PP_MODULE_SYMBOL, id);
    struct pp_symbol_record *record = record_new(PP_SECTION_SYMBOL);
    uint32_t module = location->module ? write_module(writer, location->module) : PP_MODULE_NONE;
    if (module || !location->module)
        record->code = PP_CODE(module, location->address);
    ADD_TEXT(record, function, location->function);
    const struct stack *frames = location_frames(location);
    if (frames->count > 1 || frames->frames[0].file) {
        ADD_ZEROS(record, frames, sizeof(pp_code), frames->count);
        write_frames(writer, PP_ITEMS(record, frames), frames);
    }
    return PP_CODE(PP_MODULE_SYMBOL, emit_once(writer, writer->code, location, record));
}
