/* SPDX-License-Identifier: MIT */
#include "subject.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stub(Elf *elf, uint64_t address)
{
    GElf_Shdr header = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (g_str_has_prefix(section_name(elf, section, &header), ".plt") &&
            address - header.sh_addr < header.sh_size)
            return true;
    return false;
}

static struct entry *entry_at(GHashTable *entries, uint64_t address, uint64_t size)
{
    struct entry *entry = g_hash_table_lookup(entries, &address);
    if (!entry) {
        entry = g_memdup2(&(struct entry){address, 0, g_ptr_array_new(), false}, sizeof(*entry));
        g_hash_table_add(entries, entry);
    }
    entry->size = MAX(entry->size, size);
    return entry;
}

static int order_entries(const void *first, const void *second)
{
    return ORDER(((const struct entry *)first)->address, ((const struct entry *)second)->address);
}

/* Of aliases, a glob takes the first: `malloc` before `__libc_malloc`. */
static int order_aliases(const void *first, const void *second)
{
    const char *a = *(const char *const *)first;
    const char *b = *(const char *const *)second;
    return FIRST_OF(ORDER(strspn(a, "_"), strspn(b, "_")), ORDER(strlen(a), strlen(b)),
                    strcmp(a, b));
}

static GArray *list_entries(const struct subject *subject)
{
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Dwfl_Module *module = binary_module(subject->binary);
    int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_NOTYPE;
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF || !name[0])
            continue;
        struct entry *entry = entry_at(found, address, symbol.st_size);
        entry->is_chooser |= type == STT_GNU_IFUNC;
        g_ptr_array_add(entry->symbols, g_strndup(name, strcspn(name, "@")));
    }
    const GArray *described = code_file_functions(subject->code);
    for (guint i = 0; i < described->len; i++) {
        struct code_extent each = g_array_index(described, struct code_extent, i);
        if (!is_stub(subject->code->elf, each.start))
            entry_at(found, each.start, each.end - each.start);
    }
    GArray *entries = g_array_new(false, false, sizeof(struct entry));
    FOR_EACH_VALUE (struct entry, entry, found) {
        g_ptr_array_sort(entry->symbols, order_aliases);
        g_array_append_vals(entries, entry, 1);
    }
    g_array_sort(entries, order_entries);
    return entries;
}

static void read_sections(struct subject *subject)
{
    Elf *elf = subject->code->elf;
    GElf_Shdr header = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = section_name(elf, section, &header);
        if (strcmp(name, ".go.buildinfo") == 0 || strcmp(name, ".note.go.buildid") == 0)
            subject->obstacle = "Go's runtime moves stacks, and must know every return address";
        Elf_Data *data = header.sh_type == SHT_DYNAMIC ? elf_getdata(section, NULL) : NULL;
        GElf_Dyn tag;
        for (int i = 0; data && gelf_getdyn(data, i, &tag); i++) {
            const char *own_name =
                tag.d_tag == DT_SONAME ? elf_strptr(elf, header.sh_link, tag.d_un.d_val) : NULL;
            subject->is_libc |= own_name && g_str_has_prefix(own_name, "libc.so.");
            subject->is_loader |= own_name && g_str_has_prefix(own_name, "ld-linux");
            if (tag.d_tag == DT_TEXTREL || (tag.d_tag == DT_FLAGS && tag.d_un.d_val & DF_TEXTREL))
                subject->obstacle = "the loader rewrites this file's code";
        }
    }
    if (subject->is_loader)
        subject->obstacle = "it is part of the loader";
}

static struct code_file *open_code(const char *path)
{
    uint8_t head[CODE_HEAD_BYTES] = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    bool is_elf = read(fd, head, sizeof(head)) > 0 && memcmp(head, ELFMAG, SELFMAG) == 0;
    close(fd);
    struct code_file *code = is_elf ? code_file_open(path, path, head) : NULL;
    GElf_Ehdr header;
    return code && gelf_getehdr(code->elf, &header) &&
                   (header.e_machine == EM_X86_64 || header.e_machine == EM_AARCH64) &&
                   header.e_ident[EI_CLASS] == ELFCLASS64
               ? code
               : NULL;
}

struct subject *subject_open(const char *path)
{
    static GHashTable *opened; /* by their code_file */
    if (!opened)
        opened = g_hash_table_new(NULL, NULL);
    struct code_file *code = open_code(path);
    struct subject *subject = g_hash_table_lookup(opened, code);
    if (subject || !code)
        return subject;
    const char *problem;
    struct binary *binary =
        binary_open(&(struct module){path, "", code->size, code->modified}, NULL, &problem);
    if (!binary)
        return NULL;
    subject = g_new(struct subject, 1);
    *subject = (struct subject){.name = g_path_get_basename(path), .binary = binary, .code = code};
    /* Before libelf has read any part of it. */
    elf_rawfile(code->elf, NULL);
    subject->is_arm64 = elf64_getehdr(code->elf)->e_machine == EM_AARCH64;
    subject->entries = list_entries(subject);
    read_sections(subject);
    g_hash_table_insert(opened, code, subject);
    return subject;
}

const struct entry *subject_entry(const struct subject *subject, uint64_t address)
{
    const struct entry *entries = (const void *)subject->entries->data;
    guint low = 0;
    for (guint high = subject->entries->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (entries[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &entries[low - 1] : NULL;
}

static const uint8_t *bytes_of(const struct subject *subject, const GElf_Phdr *segment)
{
    size_t size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(subject->code->elf, &size);
    return file && segment->p_offset <= size && segment->p_filesz <= size - segment->p_offset
               ? file + segment->p_offset
               : NULL;
}

const uint8_t *subject_code(const struct subject *subject, uint64_t address, size_t *size)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(subject->code->elf, i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && offset < segment.p_filesz &&
            bytes_of(subject, &segment)) {
            *size = (size_t)(segment.p_filesz - offset);
            return bytes_of(subject, &segment) + offset;
        }
    }
    *size = 0;
    return NULL;
}

const char *subject_loader(const struct subject *subject)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(subject->code->elf, i, &segment); i++) {
        const uint8_t *text = segment.p_type == PT_INTERP ? bytes_of(subject, &segment) : NULL;
        if (text && memchr(text, 0, (size_t)segment.p_filesz))
            return (const char *)text;
    }
    return NULL;
}

bool subject_imports(const struct subject *subject, const char *const *names)
{
    Elf *elf = subject->code->elf;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (symbol.st_shndx == SHN_UNDEF && name && g_strv_contains(names, name))
                return true;
        }
        return false;
    }
    return true;
}

uint64_t subject_variable_slot(const struct subject *subject, uint64_t address)
{
    Elf *elf = subject->code->elf;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        Elf_Data *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        GElf_Rela each;
        GElf_Sym symbol;
        for (int i = 0; gelf_getrela(data, i, &each); i++)
            if (GELF_R_TYPE(each.r_info) ==
                    (subject->is_arm64 ? R_AARCH64_GLOB_DAT : R_X86_64_GLOB_DAT) &&
                gelf_getsym(symbols, (int)GELF_R_SYM(each.r_info), &symbol) &&
                symbol.st_shndx != SHN_UNDEF && symbol.st_value == address)
                return each.r_offset;
    }
    return 0;
}
