/* SPDX-License-Identifier: MIT */
#include "binary.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lines.h"
#include "tools/report/util/hashing.h"
#include "tools/report/util/intern.h"
#include "tools/report/util/spans.h"

struct binary {
    Dwfl_Callbacks callbacks;
    char *debug_path;
    Dwfl *session;
    Dwfl_Module *module;
    GArray *symbols;     /* struct span; the item is the raw name */
    struct lines *lines; /* read when first needed: trees do without */
    GHashTable *frames;  /* by address */
};

const char *build_id_text(const uint8_t *bytes, size_t size)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return intern(text->str);
}

static void binary_free(struct binary *binary)
{
    dwfl_end(binary->session);
    g_free(binary->debug_path);
    g_free(binary);
}

/* Takes `fd`. */
static struct binary *load(int fd, const char *path, const char *sysroot)
{
    /* libdw would ask these servers for whatever it does not find on disk. */
    g_unsetenv("DEBUGINFOD_URLS");
    struct binary *binary = g_new0(struct binary, 1);
    binary->debug_path = g_strconcat(":.debug:", sysroot, "/usr/lib/debug", NULL);
    binary->callbacks = (Dwfl_Callbacks){.find_debuginfo = dwfl_standard_find_debuginfo,
                                         .section_address = dwfl_offline_section_address,
                                         .debuginfo_path = &binary->debug_path};
    binary->session = dwfl_begin(&binary->callbacks);
    binary->module = dwfl_report_elf(binary->session, path, path, fd, 0, true);
    if (!binary->module) {
        close(fd);
        binary_free(binary);
        return NULL;
    }
    dwfl_report_end(binary->session, NULL, NULL);
    return binary;
}

static const char *own_build_id(struct binary *binary)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address;
    int size = dwfl_module_build_id(binary->module, &bytes, &address);
    return build_id_text(bytes, (size_t)CLAMP(size, 0, 64));
}

/* Of aliases, the best comes last: `malloc` after `__libc_malloc`. */
static int order_symbols(const void *first, const void *second)
{
    const struct span *a = first;
    const struct span *b = second;
    if (a->start != b->start || a->end != b->end)
        return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->end, b->end);
    int order = ORDER(strspn(b->item, "_"), strspn(a->item, "_"));
    if (!order)
        order = ORDER(a->preference, b->preference);
    if (!order)
        order = ORDER(strcspn(b->item, "@"), strcspn(a->item, "@"));
    return order ? order : strcmp(b->item, a->item);
}

/* libdw's own look-up walks the whole table for each address. */
static void index_symbols(struct binary *binary)
{
    binary->symbols = g_array_new(false, false, sizeof(struct span));
    int count = dwfl_module_getsymtab(binary->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &symbol, &start, &section, NULL, NULL);
        if (!name || !name[0] || name[0] == '$' || section == SHN_UNDEF)
            continue;
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
            continue;
        /* glibc keeps dead names such as cfree, under a version that is not the default. */
        bool retired = strchr(name, '@') && !strstr(name, "@@");
        struct span span = {.start = start,
                            .end = start + MAX(symbol.st_size, 1),
                            .item = name,
                            .preference = !retired && GELF_ST_BIND(symbol.st_info) != STB_LOCAL};
        g_array_append_val(binary->symbols, span);
    }
    spans_sort(binary->symbols, order_symbols);
}

static uint64_t time_of(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

/* Once for each file, however many modules name it. NULL if it is no ELF file. */
static struct binary *load_once(int fd, const struct stat *status, const char *path,
                                const char *sysroot)
{
    static GHashTable *loaded;
    if (!loaded)
        loaded = g_hash_table_new(NULL, NULL);
    const char *key =
        intern_format("%ju %ju %jd %ju %s", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
                      (intmax_t)status->st_size, (uintmax_t)time_of(status), sysroot);
    if (g_hash_table_contains(loaded, key))
        close(fd);
    else
        g_hash_table_insert(loaded, (void *)key, load(fd, path, sysroot));
    return g_hash_table_lookup(loaded, key);
}

struct binary *binary_open(const struct module *module, const char *sysroot, const char **problem)
{
    g_autofree char *root = sysroot ? g_canonicalize_filename(sysroot, NULL) : g_strdup("");
    g_autofree char *path = g_strconcat(root, module->path, NULL);
    struct stat status;
    /* Files of the kernel's have no size, and reading one may never end. */
    bool ordinary = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    int fd = ordinary ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        *problem = "is gone or cannot be read";
        return NULL;
    }
    struct binary *binary = load_once(fd, &status, path, root);
    if (!binary || (module->build_id[0] ? own_build_id(binary) != module->build_id
                                        : (uint64_t)status.st_size != module->size ||
                                              time_of(&status) != module->modified)) {
        *problem = "has changed since the run";
        return NULL;
    }
    if (!binary->symbols) {
        index_symbols(binary);
        binary->frames = g_hash_table_new_full(hash_word, g_int64_equal, g_free, NULL);
    }
    return binary;
}

struct function_name binary_function(struct binary *binary, uint64_t address)
{
    const char *raw = spans_find(binary->symbols, address);
    if (!raw)
        return (struct function_name){0};
    return (struct function_name){plain_name(raw), strstr(raw, ".cold") != NULL};
}

const struct stack *binary_frames(struct binary *binary, uint64_t address, const char *outermost)
{
    const struct stack *frames = g_hash_table_lookup(binary->frames, &address);
    if (frames)
        return frames;
    if (!binary->lines) {
        Dwarf_Addr bias = 0;
        Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &bias);
        binary->lines = lines_new(dwarf, bias);
    }
    frames = lines_frames(binary->lines, address, outermost);
    g_hash_table_insert(binary->frames, g_memdup2(&address, sizeof(address)), (void *)frames);
    return frames;
}

static bool is_function(const GElf_Sym *symbol)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF;
}

void binary_each_function(struct binary *binary, function_visitor *visit, void *context)
{
    int count = dwfl_module_getsymtab(binary->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || !is_function(&symbol))
            continue;
        g_autofree char *bare = g_strndup(name, strcspn(name, "@"));
        g_autofree char *demangled = cplus_demangle(bare, DMGL_PARAMS | DMGL_ANSI);
        visit(bare, demangled ? demangled : bare, context);
    }
}

static bool has_section(Elf *elf, GElf_Word type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return true;
    return false;
}

bool binary_is_stripped(struct binary *binary)
{
    GElf_Sym symbol;
    GElf_Addr address;
    Elf *file = NULL;
    int count = dwfl_module_getsymtab(binary->module);
    if (count > 1)
        dwfl_module_getsym_info(binary->module, count - 1, &symbol, &address, NULL, &file, NULL);
    return !has_section(file, SHT_SYMTAB);
}

bool binary_inlines(struct binary *binary, name_test *wanted, const void *context)
{
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(binary->module, unit, &bias));)
        if (unit_inlines(unit, wanted, context))
            return true;
    return false;
}
