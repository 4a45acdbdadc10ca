/* SPDX-License-Identifier: MIT */
/* Why a --function name matched nothing, judged from the files that the program loaded. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "plan/plan.h"
#include "run.h"
#include "settings/function_names.h"
#include "settings/spelling.h"
#include "tools/report/file/capture_file.h"
#include "tools/report/symbols/binary.h"
#include "tools/report/symbols/partial_regions.h"

enum { MAX_NEAR = 5 };

struct search {
    const char *pattern;
    const char *path; /* of the file being searched */
    char *defined_in;
    char *inlined_in;
    bool lacks_scope;
    char *stripped;   /* the program, if it has no symbol table */
    GHashTable *near; /* name -> distance */
};

static void consider(const char *symbol, const char *name, void *context)
{
    struct search *search = context;
    if (pp_match_function(search->pattern, symbol, name).length && !search->defined_in)
        search->defined_in = g_path_get_basename(search->path);
    struct pp_span span =
        pp_names_a_clone(search->pattern) ? pp_span_of(symbol) : pp_plain_function_name(name);
    g_autofree char *plain = g_strndup(span.start, span.length);
    bool is_member = false;
    for (const char *at = plain; !is_member && (at = strstr(at, "::")); at += 2)
        is_member = pp_match_function(search->pattern, at + 2, at + 2).length;
    search->lacks_scope |= is_member;
    size_t length = strlen(search->pattern);
    unsigned distance =
        is_member ? 0 : pp_edit_distance(pp_span_of(search->pattern), pp_span_of(plain));
    if (distance > 1 + length / 4)
        distance = length >= 4 && strstr(plain, search->pattern) ? distance + PP_MAX_COMPARED : 0;
    else
        distance++;
    if (distance)
        g_hash_table_insert(search->near, g_steal_pointer(&plain), GUINT_TO_POINTER(distance));
}

static void search_file(struct search *search, const struct module *module)
{
    const char *problem;
    const char *path = search->path = module->path;
    struct binary *binary = binary_open(module, NULL, &problem);
    if (!binary)
        return;
    binary_each_function(binary, consider, search);
    if (binary_is_stripped(binary) && (!search->stripped || !strstr(path, ".so"))) {
        g_free(search->stripped);
        search->stripped = g_path_get_basename(path);
    }
    if (!search->inlined_in && module_inlines(module, NULL, search->pattern, NULL))
        search->inlined_in = g_path_get_basename(path);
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
        notify("near matches: %s", list->str);
}

static void explain(const char *pattern, GHashTable *files)
{
    struct search search = {pattern,
                            .near = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    GHashTableIter each;
    g_hash_table_iter_init(&each, files);
    for (void *module; g_hash_table_iter_next(&each, NULL, &module);)
        search_file(&search, module);
    if (search.inlined_in)
        notify(
            "--function %s matched no call: it is inlined into its callers in %s. Name a caller, "
            "or build it with __attribute__((noinline)).",
            pattern, search.inlined_in);
    else if (search.defined_in)
        notify("--function %s matched no call: it is in %s but was never called, or only under "
               "another name for the same code.",
               pattern, search.defined_in);
    else if (search.lacks_scope)
        notify("--function %s matched nothing: a C++ name needs its namespace and class.", pattern);
    else if (search.stripped)
        notify("--function %s matched nothing: it is misspelt, inlined, or a local function of a "
               "stripped file such as %s, which needs its debug symbols installed.",
               pattern, search.stripped);
    else
        notify("--function %s matched nothing: it is misspelt, or inlined into every caller.",
               pattern);
    list_near(&search);
    g_hash_table_unref(search.near);
    g_free(search.defined_in);
    g_free(search.inlined_in);
    g_free(search.stripped);
}

/* struct module, by path. */
static GHashTable *loaded_files(GPtrArray *parts)
{
    /* A wrapper script may start thousands of processes, mostly the same few programs. */
    enum { MAX_PARTS = 200 };
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (unsigned i = 0; i < MIN(parts->len, (unsigned)MAX_PARTS); i++) {
        g_autoptr(Capture) part = capture_read_without_code(parts->pdata[i], NULL);
        if (!part)
            continue;
        FOR_EACH (const struct module, module, part->modules)
            if (!strstr(module->path, "/vgpreload_") && !strstr(module->path, "/" PP_HOOKS_FILE))
                g_hash_table_insert(files, (void *)module->path,
                                    g_memdup2(module, sizeof(*module)));
    }
    return files;
}

static bool names_a_region(const char *pattern, const struct capture *capture)
{
    FOR_EACH (const struct region, region, capture->regions)
        if (strcmp(pattern, region->name) == 0 ||
            pp_match_function(pattern, region->name, region->name).length)
            return true;
    return false;
}

static bool was_refused(const char *pattern, const struct capture *capture)
{
    g_autofree char *named = g_strconcat(" ", pattern, " (", NULL);
    FOR_EACH (const char, warning, capture->warnings)
        if (g_str_has_prefix(warning, "--function cannot hook") &&
            (strstr(warning, named) || strpbrk(pattern, "*?") || strstr(warning, " more in ") ||
             strstr(warning, "runs on unhooked")))
            return true;
    return false;
}

/* Whether it names a loaded file's functions, some of which have their own names. */
static bool names_a_file(const char *pattern, GHashTable *files)
{
    FOR_EACH_VALUE (const struct module, module, files) {
        g_autofree char *name = g_path_get_basename(module->path);
        g_autofree char *place = g_strconcat(name, "+0x", NULL);
        if (pp_match_place(pattern, place))
            return true;
    }
    return false;
}

void explain_unmatched(char **functions, const char *capture, GPtrArray *parts)
{
    g_autoptr(Capture) merged = capture_read_without_code(capture, NULL);
    g_autoptr(GHashTable) files = NULL;
    for (char **pattern = functions; merged && *pattern; pattern++) {
        if (names_a_region(*pattern, merged) || was_refused(*pattern, merged))
            continue;
        if (!files)
            files = loaded_files(parts);
        if (!names_a_file(*pattern, files))
            explain(*pattern, files);
    }
}

struct lookup {
    const char *pattern;
    bool found;
};

static void look_up(const char *symbol, const char *name, void *context)
{
    struct lookup *lookup = context;
    lookup->found |= pp_match_function(lookup->pattern, symbol, name).length > 0;
}

bool explain_unmatched_in(const char *file, char **functions, const char *capture)
{
    g_autofree char *path = realpath(file, NULL);
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return true;
    struct module module = {path, "", (uint64_t)status.st_size, time_of_change(&status)};
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(files, path, &module);
    g_autoptr(Capture) merged = capture ? capture_read_without_code(capture, NULL) : NULL;
    const char *problem;
    struct binary *binary = binary_open(&module, NULL, &problem);
    bool all_match = true;
    for (char **pattern = functions; binary && pattern && *pattern; pattern++) {
        struct lookup lookup = {*pattern, merged && names_a_region(*pattern, merged)};
        if (!merged)
            binary_each_function(binary, look_up, &lookup);
        if (!lookup.found)
            explain(*pattern, files);
        all_match &= lookup.found;
    }
    return all_match;
}
