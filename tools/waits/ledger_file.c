/* SPDX-License-Identifier: MIT */
#include "format/warning.h"
#include "ledger.h"
#include "tools/report/file/writing.h"

static void write_module(struct writer *writer, const struct code_file *file, guint index)
{
    struct pp_module_record *record = record_new(PP_SECTION_MODULE);
    record->index = FIRST_WATCHED_MODULE + index;
    if (file->build_id_size) {
        ADD_ITEMS(record, build_id, (const uint8_t *)file->build_id, file->build_id_size);
    } else {
        record->file_size = file->size;
        record->modified = file->modified;
    }
    emit(writer, ADD_TEXT(record, path, file->path));
}

static const pp_code *codes_of(GBytes *stack)
{
    return stack ? g_bytes_get_data(stack, NULL) : NULL;
}

static size_t count_of(GBytes *stack)
{
    return stack ? g_bytes_get_size(stack) / sizeof(pp_code) : 0;
}

static void write_wait(struct writer *writer, const struct wait *wait)
{
    struct pp_wait_record *record = record_new(PP_SECTION_WAIT);
    record->region = wait->region;
    record->kind = (uint16_t)wait->kind;
    record->flags = (uint16_t)wait->flags;
    record->thread_id = (uint32_t)wait->tid;
    record->seen = wait->seen;
    record->amount = wait->amount;
    record->in_intervals = wait->in_intervals;
    record->other_ns = wait->other_ns;
    record->other_id = (uint32_t)wait->other_id;
    ADD_ANY_TEXT(record, syscall, wait->at.syscall);
    ADD_ANY_TEXT(record, file, wait->file);
    ADD_ANY_TEXT(record, other_thread, wait->other_name);
    ADD_ANY_TEXT(record, other_syscall, wait->other.syscall);
    ADD_ITEMS(record, frames, codes_of(wait->at.stack), count_of(wait->at.stack));
    ADD_ITEMS(record, other_frames, codes_of(wait->other.stack), count_of(wait->other.stack));
    emit(writer, record);
}

GBytes *ledger_pack(const struct ledger *ledger, const struct code_map *map)
{
    struct pp_file_header header = {PP_MAGIC, PP_FORMAT_VERSION, 1};
    struct writer writer = {.bytes = g_string_new_len((const char *)&header, sizeof(header))};
    for (guint i = 0; i < map->modules->len; i++)
        write_module(&writer, map->modules->pdata[i], i);
    FOR_EACH (const char, text, ledger->warnings) {
        struct pp_warning_record *record = record_new(PP_SECTION_WARNING);
        record->code = PP_WARNING_NO_WAITS;
        emit(&writer, ADD_TEXT(record, text, text));
    }
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    FOR_EACH_VALUE (const struct slot, slot, ledger->slots)
        for (guint i = 0; slot->waits && i < slot->waits->len; i++)
            if (g_hash_table_add(written, slot->waits->pdata[i]))
                write_wait(&writer, slot->waits->pdata[i]);
    FOR_EACH_VALUE (const struct wait, total, ledger->totals)
        write_wait(&writer, total);
    FOR_EACH (const struct wait, wait, ledger->unfinished)
        write_wait(&writer, wait);
    emit(&writer, record_new(PP_SECTION_END));
    return g_string_free_to_bytes(writer.bytes);
}
