/* SPDX-License-Identifier: MIT */
#include "firmware.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

enum { SYSTEM_VECTORS = 16, MOST_VECTORS = 512 };

static int by_start(const void *a, const void *b)
{
    uint32_t first = ((const struct firmware_symbol *)a)->start;
    uint32_t second = ((const struct firmware_symbol *)b)->start;
    return (first > second) - (first < second);
}

static void read_symbols(Elf *elf, Elf_Scn *section, size_t names, struct firmware *firmware)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        struct firmware_symbol found = {(uint32_t)symbol.st_value, (uint32_t)symbol.st_size,
                                        elf_strptr(elf, names, symbol.st_name)};
        if (!found.name || symbol.st_shndx == SHN_UNDEF)
            continue;
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
            found.start &= ~1U;
            g_array_append_val(firmware->functions, found);
        } else if (strstr(found.name, MARKER_WIRE)) {
            g_array_append_val(firmware->wires, found.start);
        }
    }
    g_array_sort(firmware->functions, by_start);
}

static bool is_handler(const struct firmware *firmware, uint32_t vector)
{
    struct firmware_symbol key = {.start = vector - 1};
    return vector & 1 && g_array_binary_search(firmware->functions, &key, by_start, NULL);
}

static uint32_t word_at(const Elf_Data *data, size_t index)
{
    uint32_t word;
    memcpy(&word, (const char *)data->d_buf + index * sizeof(word), sizeof(word));
    return GUINT32_FROM_LE(word);
}

/* The table starts the lowest section that looks like one. */
static void consider_vectors(Elf_Scn *section, const GElf_Shdr *header, struct firmware *firmware)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    size_t count = data && data->d_buf ? MIN(data->d_size / 4, MOST_VECTORS) : 0;
    if (count <= VECTOR_RESET || !is_handler(firmware, word_at(data, VECTOR_RESET)) ||
        word_at(data, VECTOR_STACK) % 4 ||
        (firmware->vectors->len && firmware->vectors_at < header->sh_addr))
        return;
    firmware->vectors_at = (uint32_t)header->sh_addr;
    g_array_set_size(firmware->vectors, 0);
    for (size_t i = 0; i < count; i++) {
        uint32_t vector = word_at(data, i);
        if (i >= SYSTEM_VECTORS && vector && !is_handler(firmware, vector))
            break;
        /* Vendors keep checksums in the reserved ones. */
        if (i != VECTOR_STACK)
            vector = is_handler(firmware, vector) ? vector - 1 : 0;
        g_array_append_val(firmware->vectors, vector);
    }
}

/* An address stands in a word, or its lower half in a MOVW. */
static void note_pointers(Elf_Scn *section, const GElf_Shdr *header, struct firmware *firmware)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    size_t at = header->sh_addr == firmware->vectors_at ? 4 * (size_t)firmware->vectors->len : 0;
    for (uint32_t word; data && data->d_buf && at + sizeof(word) <= data->d_size; at += 2) {
        memcpy(&word, (const char *)data->d_buf + at, sizeof(word));
        word = GUINT32_FROM_LE(word);
        if (at % 4 == 0 && is_handler(firmware, word))
            g_hash_table_add(firmware->pointers, GUINT_TO_POINTER(word));
        if (header->sh_flags & SHF_EXECINSTR && (word & 0x8000fbf0) == 0xf240)
            g_hash_table_add(firmware->pointers,
                             GUINT_TO_POINTER((word & 15) << 12 | (word >> 10 & 1) << 11 |
                                              (word >> 28 & 7) << 8 | (word >> 16 & 255)));
    }
}

bool firmware_points_to(const struct firmware *firmware, uint32_t start)
{
    return g_hash_table_contains(firmware->pointers, GUINT_TO_POINTER(start | 1)) ||
           g_hash_table_contains(firmware->pointers, GUINT_TO_POINTER((start | 1) & 0xffff));
}

static void visit_contents(Elf *elf, struct firmware *firmware,
                           void (*visit)(Elf_Scn *, const GElf_Shdr *, struct firmware *))
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
            header.sh_flags & SHF_ALLOC)
            visit(section, &header, firmware);
}

static void need_memory(struct firmware *firmware, uint64_t start, uint64_t size)
{
    struct address_range range = {start, start + size};
    if (size)
        g_array_append_val(firmware->memory, range);
}

static const char *read_elf(Elf *elf, struct firmware *firmware)
{
    GElf_Ehdr file;
    if (!elf || !gelf_getehdr(elf, &file))
        return "it is no ELF file; name the linker's output, not a .bin or .hex made from it";
    if (file.e_machine != EM_ARM || file.e_ident[EI_DATA] != ELFDATA2LSB)
        return "it is not built for a little-endian 32-bit Arm; build it with arm-none-eabi-gcc "
               "-mcpu=cortex-m4, or leave out --target";
    GElf_Phdr segment;
    bool is_for_linux = false;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        is_for_linux |= segment.p_type == PT_INTERP;
        if (segment.p_type == PT_LOAD) {
            need_memory(firmware, segment.p_paddr, segment.p_filesz);
            need_memory(firmware, segment.p_vaddr, segment.p_memsz);
        }
    }
    if (file.e_type != ET_EXEC || is_for_linux)
        return "it is an object, a library or a Linux program; name linked bare-metal firmware";
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            read_symbols(elf, section, header.sh_link, firmware);
    if (firmware->functions->len == 0)
        return "it has no symbols; name the file as it was before it was stripped";
    visit_contents(elf, firmware, consider_vectors);
    if (firmware->vectors->len == 0)
        return "no section of it starts with a vector table; link it with the start-up code and "
               "the linker script of a Cortex-M";
    visit_contents(elf, firmware, note_pointers);
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    firmware->build_id = size > 0 ? id : NULL;
    firmware->build_id_size = size > 0 ? (uint32_t)size : 0;
    return NULL;
}

/* Linkers put the table of sections last, and libelf takes a file without it for one with none. */
static bool is_cut_short(int fd)
{
    Elf32_Ehdr file = {0};
    ssize_t got = pread(fd, &file, sizeof(file), 0);
    if (memcmp(file.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    uint64_t end = file.e_shoff + (uint64_t)file.e_shnum * file.e_shentsize;
    return got != sizeof(file) ||
           (file.e_machine == EM_ARM && end > (uint64_t)lseek(fd, 0, SEEK_END));
}

const char *firmware_read(const char *path, struct firmware *firmware)
{
    *firmware = (struct firmware){
        .functions = g_array_new(false, false, sizeof(struct firmware_symbol)),
        .wires = g_array_new(false, false, sizeof(uint32_t)),
        .vectors = g_array_new(false, false, sizeof(uint32_t)),
        .memory = g_array_new(false, false, sizeof(struct address_range)),
        .pointers = g_hash_table_new(NULL, NULL),
    };
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return g_strerror(errno);
    elf_version(EV_CURRENT);
    const char *problem = is_cut_short(fd)
                              ? "it is damaged, as its end is missing; link or copy it again"
                              : read_elf(elf_begin(fd, ELF_C_READ_MMAP, NULL), firmware);
    close(fd);
    return problem;
}
