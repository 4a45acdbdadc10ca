/* SPDX-License-Identifier: MIT */
#include "eh_frame.h"

#include <sys/auxv.h>

#include "base/files.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/text.h"

enum { ABSOLUTE = 0, FROM_ITSELF = 0x10, SIGNED = 8 };
enum { LENGTH_BYTES = 4 };

/* As in .eh_frame_hdr: offsets from a base, in the order of `start`. */
struct index_entry {
    int32_t start;
    int32_t description;
};

struct index {
    uintptr_t base;
    const struct index_entry *entries;
    size_t count;
};

static struct index program_index;

/* From `address` to the end of its segment; empty unless that can be read. */
static struct pp_bytes bytes_at(const struct pp_object *object, uintptr_t address)
{
    const ElfW(Phdr) *segment = address ? pp_object_segment(object, PT_LOAD, address) : NULL;
    if (!segment || !(segment->p_flags & PF_R))
        return (struct pp_bytes){.failed = true};
    return (struct pp_bytes){(const uint8_t *)address,
                             (const uint8_t *)(object->bias + segment->p_vaddr + segment->p_memsz),
                             false};
}

static uintptr_t take_pointer(struct pp_bytes *bytes, uint8_t encoding)
{
    static const uint8_t sizes[8] = {sizeof(uintptr_t), 0, 2, 4, 8};
    uintptr_t place = (uintptr_t)bytes->at;
    unsigned size = sizes[encoding & 7];
    uint64_t value = size ? pp_take_unsigned(bytes, size) : pp_take_leb(bytes, encoding & SIGNED);
    if (size && encoding & SIGNED)
        value = pp_extend_sign(value, 8 * size);
    return (uintptr_t)value + ((encoding & 0x70) == FROM_ITSELF ? place : 0);
}

static struct pp_bytes take_record(struct pp_bytes *table)
{
    return pp_take_bytes(table, pp_take_unsigned(table, LENGTH_BYTES));
}

struct augmentation {
    bool has_data;
    uint8_t encoding;
};

static bool read_common_part(struct pp_bytes record, struct pp_frame_entry *entry,
                             struct augmentation *augmentation)
{
    bool is_common = pp_take_unsigned(&record, 4) == 0;
    uint8_t version = pp_take_byte(&record);
    struct pp_bytes letters = record;
    while (pp_take_byte(&record)) {
    }
    entry->code_unit = pp_take_leb(&record, false);
    entry->data_unit = pp_take_leb(&record, true);
    entry->return_register = version == 1 ? pp_take_byte(&record) : pp_take_leb(&record, false);
    entry->is_signal = false;
    *augmentation = (struct augmentation){pp_take_byte(&letters) == 'z', ABSOLUTE};
    struct pp_bytes data =
        pp_take_bytes(&record, augmentation->has_data ? pp_take_leb(&record, false) : 0);
    for (uint8_t letter; augmentation->has_data && (letter = pp_take_byte(&letters));) {
        if (letter == 'R')
            augmentation->encoding = pp_take_byte(&data);
        else if (letter == 'P')
            take_pointer(&data, pp_take_byte(&data));
        else if (letter == 'L')
            pp_take_byte(&data);
        entry->is_signal |= letter == 'S';
    }
    entry->common_rules = record;
    return is_common && !record.failed && !data.failed;
}

/* False for a common part, too. */
static bool read_entry(const struct pp_object *object, struct pp_bytes record,
                       struct pp_frame_entry *entry)
{
    uintptr_t place = (uintptr_t)record.at;
    uintptr_t distance = (uintptr_t)pp_take_unsigned(&record, 4);
    struct pp_bytes common = bytes_at(object, place - distance);
    entry->common_record = common.at;
    struct augmentation augmentation;
    if (distance == 0 || !read_common_part(take_record(&common), entry, &augmentation))
        return false;
    entry->start = take_pointer(&record, augmentation.encoding);
    entry->end = entry->start + take_pointer(&record, augmentation.encoding & 0x0f);
    if (augmentation.has_data)
        pp_take_bytes(&record, pp_take_leb(&record, false));
    entry->record = (const uint8_t *)place - LENGTH_BYTES;
    entry->rules = record;
    return !record.failed;
}

static struct index index_of(const struct pp_object *object)
{
    const ElfW(Phdr) *segment = pp_object_segment(object, PT_GNU_EH_FRAME, 0);
    if (!segment)
        return object->name[0] ? (struct index){0} : program_index;
    uintptr_t base = object->bias + segment->p_vaddr;
    struct pp_bytes bytes = bytes_at(object, base);
    /* The one layout that linkers write. */
    bool usual = pp_take_unsigned(&bytes, 4) == 0x3b031b01 && base % 4 == 0;
    pp_take_bytes(&bytes, 4);
    size_t count = (size_t)pp_take_unsigned(&bytes, 4);
    struct pp_bytes entries = pp_take_bytes(&bytes, (uint64_t)count * sizeof(struct index_entry));
    return (struct index){base, (const void *)entries.at, usual && !bytes.failed ? count : 0};
}

bool pp_eh_frame_find(const struct pp_object *object, uintptr_t address,
                      struct pp_frame_entry *entry)
{
    struct index index = index_of(object);
    size_t low = 0;
    for (size_t high = index.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (index.entries[middle].start <= (intptr_t)(address - index.base))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    struct pp_bytes table =
        bytes_at(object, index.base + (uintptr_t)(intptr_t)index.entries[low - 1].description);
    return read_entry(object, take_record(&table), entry) && address >= entry->start &&
           address < entry->end;
}

static uint64_t add_to_digest(uint64_t digest, struct pp_bytes bytes)
{
    while (bytes.end - bytes.at >= 4)
        digest = pp_hash_step(digest, pp_take_unsigned(&bytes, 4));
    while (bytes.at < bytes.end)
        digest = pp_hash_step(digest, pp_take_byte(&bytes));
    return digest;
}

uint64_t pp_eh_frame_digest(const struct pp_object *object, const struct pp_frame_entry *entry)
{
    const uint8_t *end = bytes_at(object, (uintptr_t)entry->common_record).end;
    if (entry->common_record > entry->record || entry->common_rules.end > end ||
        entry->rules.end > end)
        return 0;
    uint64_t common =
        add_to_digest(1, (struct pp_bytes){entry->common_record, entry->common_rules.end, false});
    return add_to_digest(common, (struct pp_bytes){entry->record, entry->rules.end, false});
}

/* Only the file says where the table is. */
static struct pp_bytes find_table(const struct pp_object *program)
{
    static const char wanted[] = ".eh_frame";
    const ElfW(Ehdr) *header = (const void *)program->header;
    ElfW(Shdr) names;
    ElfW(Shdr) section;
    struct pp_bytes table = {0};
    int fd = pp_own_proc_open("exe");
    if (fd < 0)
        return table;
    bool sound = pp_file_read_at(fd, header->e_shoff + header->e_shstrndx * sizeof(names), &names,
                                 sizeof(names));
    for (size_t i = 0; sound && i < header->e_shnum && !table.at; i++) {
        char name[sizeof(wanted)];
        sound =
            pp_file_read_at(fd, header->e_shoff + i * sizeof(section), &section, sizeof(section));
        if (sound && pp_file_read_at(fd, names.sh_offset + section.sh_name, name, sizeof(name)) &&
            pp_same_bytes(name, wanted, sizeof(name))) {
            table = bytes_at(program, program->bias + section.sh_addr);
            table = pp_take_bytes(&table, section.sh_size);
        }
    }
    pp_file_close(fd);
    return table;
}

/* Counts the entries, and lists them unless `entries` is NULL. */
static size_t list_entries(const struct pp_object *program, struct pp_bytes table,
                           struct index_entry *entries)
{
    size_t count = 0;
    while (table.at < table.end) {
        uintptr_t place = (uintptr_t)table.at;
        struct pp_frame_entry entry;
        if (!read_entry(program, take_record(&table), &entry))
            continue;
        if (entries)
            entries[count] = (struct index_entry){(int32_t)(entry.start - program->header),
                                                  (int32_t)(place - program->header)};
        count++;
    }
    return count;
}

/* Shell's method, since qsort() allocates. */
static void sort(struct index_entry *entries, size_t count)
{
    for (size_t gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (size_t i = gap; i < count; i++) {
            struct index_entry moved = entries[i];
            size_t at = i;
            for (; at >= gap && entries[at - gap].start > moved.start; at -= gap)
                entries[at] = entries[at - gap];
            entries[at] = moved;
        }
    }
}

void pp_eh_frame_start(void)
{
    struct pp_object program;
    if (!pp_object_at(getauxval(AT_ENTRY), &program) ||
        pp_object_segment(&program, PT_GNU_EH_FRAME, 0))
        return;
    struct pp_bytes table = find_table(&program);
    size_t count = list_entries(&program, table, NULL);
    struct index_entry *entries = count ? pp_allocate(count * sizeof(*entries)) : NULL;
    if (!entries)
        return;
    sort(entries, list_entries(&program, table, entries));
    program_index = (struct index){program.header, entries, count};
}
