/* SPDX-License-Identifier: MIT */
#include "code_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/report/util/basics.h"

const int saved_registers[SAVED_REGISTERS] = {RETURN_ADDRESS, FRAME_POINTER, BASE_POINTER};

static GSList *files;

static void rule_free(void *rule)
{
    free(((struct rule *)rule)->frame);
    g_free(rule);
}

static void file_free(void *item)
{
    struct code_file *file = item;
    g_hash_table_unref(file->rules);
    g_clear_pointer(&file->functions, g_array_unref);
    dwarf_cfi_end(file->tables);
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    g_free(file->image);
    g_free(file->path);
    g_free(file);
}

void code_files_forget(void)
{
    g_slist_free_full(g_steal_pointer(&files), file_free);
}

static struct code_file *find(const char *path, const void *head, uint64_t modified)
{
    for (GSList *each = files; each; each = each->next) {
        struct code_file *file = each->data;
        if (file->modified == modified && strcmp(file->path, path) == 0 &&
            memcmp(file->head, head, CODE_HEAD_BYTES) == 0)
            return file;
    }
    return NULL;
}

static struct code_file *add(const char *path, const void *head, struct code_file known)
{
    struct code_file *file = g_memdup2(&known, sizeof(known));
    file->path = g_strdup(path);
    memcpy(file->head, head, CODE_HEAD_BYTES);
    file->rules = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, rule_free);
    elf_version(EV_CURRENT);
    /* Not mapped: a file that is cut short meanwhile would end us, and so the program. */
    file->elf = file->image ? elf_memory(file->image, (size_t)file->size)
                            : elf_begin(file->fd, ELF_C_READ, NULL);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            file->first_address = segment.p_vaddr - segment.p_offset;
            break;
        }
    }
    if (file->elf) {
        ssize_t size = dwelf_elf_gnu_build_id(file->elf, &file->build_id);
        file->build_id_size = (size_t)MAX(size, 0);
        file->tables = dwarf_getcfi_elf(file->elf);
    }
    files = g_slist_prepend(files, file);
    return file;
}

struct code_file *code_file_open(const char *path, const char *readable, const uint8_t *head)
{
    struct stat status;
    if (stat(readable, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    uint64_t modified = time_of_change(&status);
    struct code_file *known = find(path, head, modified);
    int fd = known ? -1 : open(readable, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return known;
    uint8_t stored[CODE_HEAD_BYTES] = {0};
    if (read(fd, stored, sizeof(stored)) < 0 || memcmp(stored, head, sizeof(stored)) != 0) {
        close(fd);
        return NULL;
    }
    return add(
        path, head,
        (struct code_file){.size = (uint64_t)status.st_size, .modified = modified, .fd = fd});
}

struct code_file *code_file_of_image(const char *name, char *image, size_t size)
{
    struct code_file *known = find(name, image, 0);
    if (known)
        g_free(image);
    return known ? known
                 : add(name, image, (struct code_file){.size = size, .image = image, .fd = -1});
}

static bool read_rule(struct rule *rule)
{
    bool sound =
        dwarf_frame_info(rule->frame, NULL, NULL, &rule->is_signal) == RETURN_ADDRESS &&
        dwarf_frame_cfa(rule->frame, &rule->frame_address.ops, &rule->frame_address.count) == 0;
    for (size_t i = 0; sound && i < SAVED_REGISTERS; i++) {
        struct expression *saved = &rule->saved[i];
        sound = dwarf_frame_register(rule->frame, saved_registers[i], saved->room, &saved->ops,
                                     &saved->count) == 0;
    }
    return sound;
}

struct rule *code_file_rule(struct code_file *file, uint64_t address)
{
    struct rule *rule = g_hash_table_lookup(file->rules, &address);
    if (rule)
        return rule;
    rule = g_new0(struct rule, 1);
    rule->address = address;
    if (dwarf_cfi_addrframe(file->tables, address, &rule->frame) == 0 && !read_rule(rule))
        g_clear_pointer(&rule->frame, free);
    g_hash_table_insert(file->rules, &rule->address, rule);
    return rule;
}

const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    const char *name =
        gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

static Elf_Scn *section_named(Elf *elf, const char *wanted, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (strcmp(section_name(elf, section, header), wanted) == 0)
            return section;
    return NULL;
}

/* libdw tells where a rule starts, but not its function. Compilers give that as two 32-bit words,
 * the first counted from itself. */
static GArray *list_functions(Elf *elf)
{
    GArray *functions = g_array_new(false, false, sizeof(struct code_extent));
    GElf_Shdr header;
    Elf_Scn *section = section_named(elf, ".eh_frame", &header);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    const unsigned char *kind = (const unsigned char *)elf_getident(elf, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0;
         data && data->d_buf && dwarf_next_cfi(kind, data, true, at, &at, &entry) == 0;) {
        int32_t words[2];
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof(words))
            continue;
        memcpy(words, entry.fde.start, sizeof(words));
        uint64_t start =
            header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf + words[0]);
        g_array_append_vals(functions, &(struct code_extent){start, start + (uint32_t)words[1]}, 1);
    }
    return functions;
}

const GArray *code_file_functions(struct code_file *file)
{
    if (!file->functions)
        file->functions = list_functions(file->elf);
    return file->functions;
}

bool code_file_function(struct code_file *file, uint64_t address, uint64_t *start, uint64_t *end)
{
    for (guint i = 0; i < code_file_functions(file)->len; i++) {
        struct code_extent each = g_array_index(file->functions, struct code_extent, i);
        if (address >= each.start && address < each.end) {
            *start = each.start;
            *end = each.end;
            return true;
        }
    }
    return false;
}
