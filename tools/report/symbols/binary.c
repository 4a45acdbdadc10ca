/* SPDX-License-Identifier: MIT */
#include "binary.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "debug_sections.h"
#include "function_names.h"
#include "lines.h"
#include "symbol_table.h"
#include "tools/report/util/intern.h"
#include "tools/report/util/short_name.h"

struct named {
    struct function_name function;
    bool has_many_sources; /* so that no line is known to be the one that ran */
};

struct binary {
    Dwfl_Callbacks callbacks;
    char *debug_path;
    Dwfl *session;
    Dwfl_Module *module;
    GArray *symbols;     /* struct span; the item is the raw name */
    struct named *named; /* by symbol; each is filled in when first needed */
    struct lines *lines; /* read when first needed: trees do without */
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

/* Once for each file, however many modules name it. NULL if it is no ELF file. */
static struct binary *load_once(int fd, const struct stat *status, const char *path,
                                const char *sysroot)
{
    static GHashTable *loaded;
    const char *key =
        intern_format("%ju %ju %jd %ju %s", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
                      (intmax_t)status->st_size, (uintmax_t)time_of_change(status), sysroot);
    if (g_hash_table_contains(intern_cache(&loaded, NULL), key))
        close(fd);
    else
        g_hash_table_insert(loaded, (void *)key, load(fd, path, sysroot));
    return g_hash_table_lookup(loaded, key);
}

/* Files of the kernel's have no size, and reading one may never end. */
static bool is_ordinary(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0;
}

struct binary *binary_open(const struct module *module, const char *sysroot, const char **problem)
{
    g_autofree char *root = sysroot ? g_canonicalize_filename(sysroot, NULL) : g_strdup("");
    g_autofree char *path = g_strconcat(root, module->path, NULL);
    struct stat status;
    int fd = is_ordinary(path, &status) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        *problem = "is gone or cannot be read";
        return NULL;
    }
    struct binary *binary = load_once(fd, &status, path, root);
    if (!binary || (module->build_id[0] ? own_build_id(binary) != module->build_id
                                        : (uint64_t)status.st_size != module->size ||
                                              time_of_change(&status) != module->modified)) {
        *problem = "has changed since the run";
        return NULL;
    }
    if (!binary->symbols) {
        binary->symbols = symbol_table_read(binary->module);
        binary->named = g_new0(struct named, binary->symbols->len);
    }
    return binary;
}

static bool has_build_id(const char *path, const char *build_id)
{
    int fd = is_ordinary(path, &(struct stat){0}) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *file = elf_begin(fd, ELF_C_READ, NULL);
    const void *bytes = NULL;
    ssize_t size = elf_kind(file) == ELF_K_ELF ? dwelf_elf_gnu_build_id(file, &bytes) : 0;
    bool same = size > 0 && build_id_text(bytes, (size_t)MIN(size, 64)) == build_id;
    elf_end(file);
    close(fd);
    return same;
}

static struct binary *find_copy_in(const char *folder, const struct module *module)
{
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    for (const char *name; names && (name = g_dir_read_name(names));) {
        g_autofree char *relative = g_build_filename(folder, name, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, NULL);
        const char *problem;
        if (has_build_id(path, module->build_id))
            return binary_open(&(struct module){.path = path, .build_id = module->build_id}, NULL,
                               &problem);
    }
    return NULL;
}

struct binary *binary_find_copy(const struct module *module, const char *sysroot)
{
    if (!module->build_id[0])
        return NULL;
    struct binary *binary = sysroot ? find_copy_in(sysroot, module) : NULL;
    return binary ? binary : find_copy_in(".", module);
}

static struct lines *lines_of(struct binary *binary)
{
    if (!binary->lines) {
        Dwarf_Addr bias = 0;
        Dwarf *dwarf = dwfl_module_getdwarf(binary->module, &bias);
        const char *file = NULL;
        const char *debug_file = NULL;
        dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, &file, &debug_file);
        Dwarf *unpacked = open_zstd_dwarf(debug_file ? debug_file : file);
        binary->lines = lines_new(unpacked ? unpacked : dwarf, bias, binary->symbols);
    }
    return binary->lines;
}

/* An alias of a C function has no entry of its own in the debug information. Without that, only
 * those for large files, as glob64, are known. */
static void drop_aliases(struct binary *binary, uint64_t address, GPtrArray *names)
{
    bool is_described = lines_frames(lines_of(binary), address, intern(""))->frames[0].file != NULL;
    for (guint i = names->len; i--;) {
        const char *name = plain_name(names->pdata[i]);
        if (!is_mangled(names->pdata[i]) &&
            (is_described ? !lines_define(lines_of(binary), name) : g_str_has_suffix(name, "64")))
            g_ptr_array_remove_index(names, i);
    }
}

/* "a or b or 3 others" */
static const char *list_names(const GPtrArray *names, bool whole)
{
    enum { MOST = 3 };
    g_autoptr(GString) text = g_string_new(NULL);
    guint shown = names->len > MOST ? MOST - 1 : names->len;
    for (guint i = 0; i < shown; i++) {
        const char *name = plain_name(names->pdata[i]);
        g_string_append_printf(text, "%s%s", i ? " or " : "", whole ? name : short_name(name));
    }
    if (shown < names->len)
        g_string_append_printf(text, " or %u others", names->len - shown);
    return intern_field(text->str, text->len + 1);
}

static void name_folded(struct named *named, const GPtrArray *names)
{
    const char *first = short_name(plain_name(names->pdata[0]));
    bool alike = true;
    bool templates = true;
    FOR_EACH (const char, name, names) {
        const char *plain = plain_name(name);
        alike &= short_name(plain) == first;
        templates &= strcspn(plain, "<") < strcspn(plain, "(");
    }
    named->has_many_sources = !(alike && templates);
    named->function.name = alike ? first : list_names(names, false);
    named->function.shared_by = list_names(names, true);
}

static const struct named *named_at(struct binary *binary, uint64_t address)
{
    static const struct named nameless;
    const struct span *symbol = spans_holder(binary->symbols, address);
    if (!symbol)
        return &nameless;
    struct named *named =
        &binary->named[symbol - (const struct span *)(void *)binary->symbols->data];
    if (!named->function.name) {
        named->function = (struct function_name){.name = plain_name(symbol->item),
                                                 .cold = strstr(symbol->item, ".cold") != NULL,
                                                 .start = symbol->start};
        g_autoptr(GPtrArray) names = symbol_table_namesakes(binary->symbols, symbol);
        if (names->len > 1)
            drop_aliases(binary, symbol->start, names);
        if (names->len > 1)
            name_folded(named, names);
    }
    return named;
}

struct function_name binary_function(struct binary *binary, uint64_t address)
{
    return named_at(binary, address)->function;
}

const struct stack *binary_frames(struct binary *binary, uint64_t address, const char *outermost)
{
    if (named_at(binary, address)->has_many_sources)
        return intern_stack(&(struct frame){.function = outermost}, 1);
    return lines_frames(lines_of(binary), address, outermost);
}

const char *binary_missing_part(struct binary *binary, uint64_t address)
{
    return lines_missing_part(lines_of(binary), address);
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
    return lines_inline(lines_of(binary), wanted, context);
}

Dwfl_Module *binary_module(const struct binary *binary)
{
    return binary->module;
}

Dwarf *binary_dwarf(struct binary *binary)
{
    return lines_dwarf(lines_of(binary));
}

bool binary_describe(struct binary *binary, uint64_t *address, Dwarf_Die *function)
{
    return lines_function(lines_of(binary), address, function);
}
