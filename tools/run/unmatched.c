/* SPDX-License-Identifier: MIT */
/* Why a --function name matched nothing, judged from the files that the program loaded. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <libiberty/demangle.h>

#include "run.h"
#include "settings/function_names.h"

enum { MAX_NEAR = 5, MAX_COMPARED = 128 };

struct search {
    const char *pattern;
    char *defined_in;
    char *inlined_in;
    bool lacks_scope;
    char *stripped;   /* the program, if it has no symbol table */
    GHashTable *near; /* name -> distance */
};

static unsigned edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    unsigned row[MAX_COMPARED + 1];
    if (length > MAX_COMPARED)
        return MAX_COMPARED;
    for (size_t k = 0; k <= length; k++)
        row[k] = (unsigned)k;
    for (; *a; a++) {
        unsigned diagonal = row[0]++;
        for (size_t k = 1; k <= length; k++) {
            unsigned replaced = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[k - 1]));
            diagonal = row[k];
            row[k] = MIN(replaced, MIN(row[k], row[k - 1]) + 1);
        }
    }
    return row[length];
}

static void consider(struct search *search, const char *symbol, const char *file)
{
    g_autofree char *bare = g_strndup(symbol, strcspn(symbol, "@"));
    g_autofree char *demangled = cplus_demangle(bare, DMGL_PARAMS | DMGL_ANSI);
    const char *name = demangled ? demangled : bare;
    if (pp_match_function(search->pattern, bare, name).length && !search->defined_in)
        search->defined_in = g_path_get_basename(file);
    struct pp_span span = pp_plain_function_name(name);
    g_autofree char *plain = g_strndup(span.start, span.length);
    bool is_member = false;
    for (const char *at = plain; !is_member && (at = strstr(at, "::")); at += 2)
        is_member = pp_match_function(search->pattern, at + 2, at + 2).length;
    search->lacks_scope |= is_member;
    size_t length = strlen(search->pattern);
    unsigned distance = is_member ? 0 : edit_distance(search->pattern, plain);
    if (distance > 1 + length / 4)
        distance = length >= 4 && strstr(plain, search->pattern) ? distance + MAX_COMPARED : 0;
    else
        distance++;
    if (distance)
        g_hash_table_insert(search->near, g_steal_pointer(&plain), GUINT_TO_POINTER(distance));
}

static int stop_at_first(Dwarf_Die *instance, void *unused)
{
    (void)instance, (void)unused;
    return DWARF_CB_ABORT;
}

/* A function that the compiler only specialised is marked as inline too, but has no instance. */
static int stop_at_inlined(Dwarf_Die *function, void *pattern)
{
    const char *name = dwarf_diename(function);
    const char *last_part = g_strrstr(pattern, "::");
    return name && dwarf_func_inline(function) &&
                   pp_match_function(last_part ? last_part + 2 : pattern, name, name).length &&
                   dwarf_func_inline_instances(function, stop_at_first, NULL) > 0
               ? DWARF_CB_ABORT
               : DWARF_CB_OK;
}

static bool is_inlined(Dwfl_Module *module, const char *pattern)
{
    Dwarf_Addr bias;
    g_autofree char *context = g_strdup(pattern);
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias));)
        if (dwarf_getfuncs(unit, stop_at_inlined, context, 0) > 0)
            return true;
    return false;
}

static bool has_section(Elf *elf, GElf_Word type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return true;
    return false;
}

static bool is_function(const GElf_Sym *symbol)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF;
}

static void search_file(struct search *search, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_offline(session, path, path, -1);
    dwfl_report_end(session, NULL, NULL);
    int count = module ? dwfl_module_getsymtab(module) : 0;
    Elf *symbols = NULL;
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &address, NULL, &symbols, NULL);
        if (name && is_function(&symbol))
            consider(search, name, path);
    }
    if (module && !has_section(symbols, SHT_SYMTAB) &&
        (!search->stripped || !strstr(path, ".so"))) {
        g_free(search->stripped);
        search->stripped = g_path_get_basename(path);
    }
    /* The C library's debug information is large, and has a namesake for every common word. */
    bool is_system = strstr(path, "/libc.so") || strstr(path, "/ld-linux");
    if (module && !is_system && !search->inlined_in && is_inlined(module, search->pattern))
        search->inlined_in = g_path_get_basename(path);
    dwfl_end(session);
}

static int by_distance(const void *a, const void *b, void *near)
{
    int order = GPOINTER_TO_INT(g_hash_table_lookup(near, a)) -
                GPOINTER_TO_INT(g_hash_table_lookup(near, b));
    return order ? order : strcmp(a, b);
}

static void list_near(const struct search *search)
{
    g_autoptr(GList) names =
        g_list_sort_with_data(g_hash_table_get_keys(search->near), by_distance, search->near);
    g_autoptr(GString) list = g_string_new(NULL);
    int shown = 0;
    for (const GList *name = names; name && shown < MAX_NEAR; name = name->next)
        if (strcmp(name->data, search->pattern) != 0)
            g_string_append_printf(list, "%s%s", shown++ ? ", " : "", (const char *)name->data);
    if (shown)
        say("near matches: %s", list->str);
}

static void explain(const char *pattern, GHashTable *files)
{
    struct search search = {pattern,
                            .near = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    GHashTableIter each;
    g_hash_table_iter_init(&each, files);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        search_file(&search, path);
    if (search.inlined_in)
        say("--function %s matched no call: it is inlined into its callers in %s. Name a caller, "
            "or build it with __attribute__((noinline)).",
            pattern, search.inlined_in);
    else if (search.defined_in)
        say("--function %s matched no call: it is in %s but was never called, or only under "
            "another name for the same code.",
            pattern, search.defined_in);
    else if (search.lacks_scope)
        say("--function %s matched nothing: a C++ name needs its namespace and class.", pattern);
    else if (search.stripped)
        say("--function %s matched nothing: it is misspelt, inlined, or a local function of a "
            "stripped file such as %s, which needs its debug symbols installed.",
            pattern, search.stripped);
    else
        say("--function %s matched nothing: it is misspelt, or inlined into every caller.",
            pattern);
    list_near(&search);
    g_hash_table_unref(search.near);
    g_free(search.defined_in);
    g_free(search.inlined_in);
    g_free(search.stripped);
}

static GHashTable *loaded_files(GPtrArray *parts)
{
    /* A wrapper script may start thousands of processes, mostly the same few programs. */
    enum { MAX_PARTS = 200 };
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < MIN(parts->len, (unsigned)MAX_PARTS); i++) {
        json_object *part = load_capture(parts->pdata[i]);
        g_autoptr(GPtrArray) modules = members(part, "modules");
        for (unsigned k = 0; k < modules->len; k++)
            if (!strstr(text_of(modules->pdata[k], "path"), "/vgpreload_"))
                g_hash_table_add(files, g_strdup(text_of(modules->pdata[k], "path")));
        json_object_put(part);
    }
    return files;
}

void explain_unmatched(char **functions, const char *capture, GPtrArray *parts)
{
    json_object *merged = load_capture(capture);
    g_autoptr(GPtrArray) regions = members(merged, "regions");
    g_autoptr(GHashTable) files = NULL;
    g_unsetenv("DEBUGINFOD_URLS");
    for (char **pattern = functions; merged && *pattern; pattern++) {
        bool matched = false;
        for (unsigned i = 0; i < regions->len && !matched; i++) {
            const char *name = text_of(regions->pdata[i], "name");
            matched = strcmp(*pattern, name) == 0 || pp_match_function(*pattern, name, name).length;
        }
        if (!matched && !files)
            files = loaded_files(parts);
        if (!matched)
            explain(*pattern, files);
    }
    json_object_put(merged);
}
