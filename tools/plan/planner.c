/* SPDX-License-Identifier: MIT */
#include "planner.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "recipe.h"
#include "relocate.h"
#include "settings/function_names.h"
#include "tools/report/util/intern.h"

struct planner {
    GPtrArray *patterns;
    GPtrArray *tags;
    bool hooks;
    void (*tell)(const char *message);
    GHashTable *matched;  /* patterns */
    GHashTable *resolved; /* tags */
    GHashTable *told;
    GHashTable *plans; /* by subject and choices */
};

struct match {
    const struct entry *entry;
    enum pp_role role;
    const char *region;
    bool is_by_file;
    struct pp_moved_code moved;
};

struct planner *planner_new(char **functions, GPtrArray *tags, bool hooks,
                            void (*tell)(const char *message))
{
    struct planner planner = {g_ptr_array_new(),
                              tags,
                              hooks,
                              tell,
                              g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL)};
    for (char **each = functions; *each; each++)
        g_ptr_array_add(planner.patterns, *each);
    pp_patterns_order((void *)planner.patterns->pdata, planner.patterns->len);
    return g_memdup2(&planner, sizeof(planner));
}

static void tell(struct planner *planner, const char *message)
{
    if (g_hash_table_add(planner->told, (void *)intern(message)))
        planner->tell(message);
}

static const char *intern_span(struct pp_span span)
{
    g_autofree char *text = g_strndup(span.start, span.length);
    return span.length ? intern(text) : NULL;
}

static char *demangle(const char *symbol)
{
    char *name = cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    return name ? name : g_strdup(symbol);
}

static const char *match_symbols(struct planner *planner, const struct subject *subject,
                                 const struct entry *entry)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, symbol, entry->symbols)
        g_ptr_array_add(names, demangle(symbol));
    const char *region = NULL;
    FOR_EACH (const char, pattern, planner->patterns) {
        /* The loader has private copies of memcpy, strlen and the like. */
        for (guint i = 0; i < names->len && (!subject->is_loader || pattern[0] == '_'); i++) {
            struct pp_span span =
                pp_match_function(pattern, entry->symbols->pdata[i], names->pdata[i]);
            if (span.length)
                g_hash_table_add(planner->matched, (void *)pattern);
            region = region ? region : intern_span(span);
        }
    }
    return region;
}

static const char *match_place(struct planner *planner, const struct subject *subject,
                               const struct entry *entry, bool *is_by_file)
{
    char place[PP_PATH_SIZE];
    g_snprintf(place, sizeof(place), "%s+0x%" G_GINT64_MODIFIER "x", subject->name, entry->address);
    FOR_EACH (const char, pattern, planner->patterns) {
        if (!pp_match_place(pattern, place))
            continue;
        g_hash_table_add(planner->matched, (void *)pattern);
        *is_by_file = strcmp(pattern, place) != 0;
        if (!*is_by_file || !entry->symbols->len)
            return intern(place);
        g_autofree char *name = demangle(entry->symbols->pdata[0]);
        return intern_span(pp_match_function("*", entry->symbols->pdata[0], name));
    }
    return NULL;
}

static enum pp_role way_out(const struct entry *entry)
{
    static const struct {
        const char *name;
        enum pp_role role;
    } ways[] = {{"longjmp", PP_ROLE_LONGJMP},
                {"__longjmp_chk", PP_ROLE_LONGJMP},
                {"setcontext", PP_ROLE_SETCONTEXT},
                {"swapcontext", PP_ROLE_SWAPCONTEXT},
                {"__call_tls_dtors", PP_ROLE_THREAD_END},
                {"execve", PP_ROLE_EXEC},
                {"_exit", PP_ROLE_EXIT},
                {"dlopen", PP_ROLE_LOOKUP},
                {"dlmopen", PP_ROLE_LOOKUP},
                {"dlsym", PP_ROLE_LOOKUP},
                {"dlvsym", PP_ROLE_LOOKUP}};
    FOR_EACH (const char, symbol, entry->symbols)
        for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
            if (strcmp(symbol, ways[i].name) == 0)
                return ways[i].role;
    return PP_ROLE_REGION;
}

static GArray *find_matches(struct planner *planner, const struct subject *subject)
{
    GArray *matches = g_array_new(false, false, sizeof(struct match));
    /* Before glibc 2.34, dlopen has a library of its own. */
    bool is_libc = subject->is_libc || g_str_has_prefix(subject->name, "libdl-2.");
    for (guint i = 0; i < subject->entries->len; i++) {
        struct match match = {.entry = &g_array_index(subject->entries, struct entry, i)};
        if (!(match.region = match_symbols(planner, subject, match.entry)))
            match.region = match_place(planner, subject, match.entry, &match.is_by_file);
        match.role = match.entry->is_chooser     ? PP_ROLE_CHOOSER
                     : is_libc && planner->hooks ? way_out(match.entry)
                                                 : PP_ROLE_REGION;
        if (match.region || match.role > PP_ROLE_CHOOSER)
            g_array_append_val(matches, match);
    }
    return matches;
}

static int order_matches(const void *first, const void *second)
{
    return ORDER(((const struct match *)first)->entry->address,
                 ((const struct match *)second)->entry->address);
}

static void refuse(GPtrArray *refusals, const struct match *match, const char *reason)
{
    const char *text = intern_format("%s (%s)", match->region, reason);
    if (!g_ptr_array_find(refusals, text, NULL))
        g_ptr_array_add(refusals, (void *)text);
}

/* Puts the code that each chooser returned in its place. */
static void apply_choices(const struct subject *subject, GArray *matches,
                          const struct pp_choice *choices, uint32_t count, GPtrArray *refusals)
{
    for (guint i = 0; i < matches->len; i++) {
        struct match *match = &g_array_index(matches, struct match, i);
        for (uint32_t k = 0; k < count && match->role == PP_ROLE_CHOOSER; k++) {
            if (choices[k].chooser != match->entry->address)
                continue;
            const struct entry *chosen = subject_entry(subject, choices[k].code);
            match->role = PP_ROLE_REGION;
            if (chosen && chosen->address == choices[k].code) {
                match->entry = chosen;
                continue;
            }
            refuse(refusals, match,
                   "the code that is chosen for this processor is the kernel's, or is "
                   "chosen only after start-up");
            match->region = NULL;
        }
    }
    g_array_sort(matches, order_matches);
}

static bool can_hook(struct subject *subject, struct match *match, GPtrArray *refusals)
{
    if (match->role == PP_ROLE_CHOOSER && !subject->obstacle)
        return true;
    if (match->role > PP_ROLE_CHOOSER) {
        if (match->region)
            refuse(refusals, match,
                   match->role == PP_ROLE_LOOKUP ? "it reads its own return address"
                                                 : "it does not return as a function does");
        return !move_start(subject, match->entry, &match->moved);
    }
    if (!match->region || (match->is_by_file && !is_called(subject, match->entry)))
        return false;
    const char *reason = subject->obstacle;
    if (!reason && !is_called(subject, match->entry))
        reason = "it is not entered by a call";
    if (!reason)
        reason = move_start(subject, match->entry, &match->moved);
    if (!reason)
        reason = check_return(subject, match->entry);
    if (reason)
        refuse(refusals, match, reason);
    return !reason;
}

static void keep_hookable(struct subject *subject, GArray *matches, GPtrArray *refusals)
{
    guint kept = 0;
    const struct entry *last = NULL;
    for (guint i = 0; i < matches->len; i++) {
        struct match match = g_array_index(matches, struct match, i);
        if (match.entry != last && can_hook(subject, &match, refusals))
            g_array_index(matches, struct match, kept++) = match;
        last = match.region ? match.entry : last;
    }
    g_array_set_size(matches, kept);
}

static const char *describe_refusals(const struct subject *subject, const GPtrArray *refusals)
{
    enum { LISTED = 3 };
    return intern_format("--function cannot hook %s in %s; %s unhooked. Valgrind can count %s.",
                         list_some(refusals, LISTED), subject->name,
                         refusals->len > 1 ? "they run" : "it runs",
                         refusals->len > 1 ? "them" : "it");
}

/* `failures` gets a reason why each tag did not fit a function. */
static void add_tags(struct planner *planner, struct subject *subject, const struct match *match,
                     struct annex *annex, struct pp_planned_function *function,
                     GHashTable *failures)
{
    struct signature signature = signature_read(subject, match->entry);
    default_recipes(&signature, annex, function->defaults);
    g_autoptr(GArray) recipes = g_array_new(false, false, sizeof(struct pp_recipe));
    FOR_EACH (struct tag_expression, tag, planner->tags) {
        g_autoptr(GError) error = NULL;
        if (recipe_for_tag(subject, &signature, tag, annex, recipes, &error)) {
            g_hash_table_add(planner->resolved, tag);
        } else if (error->code != UNKNOWN_NAME || !g_hash_table_contains(failures, tag)) {
            g_hash_table_insert(failures, tag,
                                (void *)intern_format("--tag %s does not fit %s: %s", tag->text,
                                                      match->region, error->message));
        }
        for (unsigned i = 0; i <= PP_RESULT_TAG; i++)
            if (strcmp(tag->key, pp_default_key(i)) == 0)
                function->defaults[i] = (struct pp_recipe){0};
    }
    function->tag_count = recipes->len;
    function->tags = annex_add(annex, recipes->data, recipes->len * sizeof(struct pp_recipe));
    g_array_unref(signature.parameters);
}

static GBytes *pack(struct planner *planner, struct subject *subject, const GArray *matches,
                    const char *warning, GHashTable *failures)
{
    size_t size = sizeof(struct pp_plan) + matches->len * sizeof(struct pp_planned_function);
    struct pp_plan *plan = g_malloc0(size);
    struct annex annex = {g_byte_array_new(), (uint32_t)size, g_hash_table_new(NULL, NULL)};
    plan->count = matches->len;
    plan->is_libc = subject->is_libc;
    plan->warning = warning ? annex_add_text(&annex, warning) : 0;
    for (guint i = 0; i < matches->len; i++) {
        const struct match *match = &g_array_index(matches, struct match, i);
        struct pp_planned_function *function = &plan->functions[i];
        function->address = match->entry->address;
        function->role = match->role;
        function->moved = match->moved;
        if (match->role > PP_ROLE_CHOOSER)
            continue;
        function->region = annex_add_text(&annex, match->region);
        add_tags(planner, subject, match, &annex, function, failures);
    }
    plan->size = annex.base + annex.bytes->len;
    g_byte_array_prepend(annex.bytes, (const uint8_t *)plan, (guint)size);
    g_hash_table_unref(annex.enumerations);
    g_free(plan);
    return g_byte_array_free_to_bytes(annex.bytes);
}

static bool has_chooser(const GArray *matches)
{
    for (guint i = 0; i < matches->len; i++)
        if (g_array_index(matches, struct match, i).role == PP_ROLE_CHOOSER)
            return true;
    return false;
}

static GBytes *make_plan(struct planner *planner, struct subject *subject,
                         const struct pp_choice *choices, uint32_t choice_count)
{
    g_autoptr(GArray) matches = find_matches(planner, subject);
    g_autoptr(GPtrArray) refusals = g_ptr_array_new();
    g_autoptr(GHashTable) failures = g_hash_table_new(NULL, NULL);
    if (planner->hooks) {
        apply_choices(subject, matches, choices, choice_count, refusals);
        keep_hookable(subject, matches, refusals);
    }
    /* With choosers, the process will ask again. */
    const char *warning =
        refusals->len && !has_chooser(matches) ? describe_refusals(subject, refusals) : NULL;
    if (warning)
        tell(planner, warning);
    GBytes *plan = pack(planner, subject, matches, warning, failures);
    FOR_EACH (struct tag_expression, tag, planner->tags)
        if (g_hash_table_contains(failures, tag) && !g_hash_table_contains(planner->resolved, tag))
            tell(planner, intern_format("%s. It is left out.",
                                        (const char *)g_hash_table_lookup(failures, tag)));
    return plan;
}

GBytes *planner_plan(struct planner *planner, const char *path, const struct pp_choice *choices,
                     uint32_t choice_count)
{
    static const struct pp_plan empty = {.size = sizeof(empty)};
    struct subject *subject = strstr(path, "/libpeakprof.so") ? NULL : subject_open(path);
    if (!subject) {
        if (planner->hooks && !strstr(path, "/libpeakprof.so"))
            tell(planner,
                 intern_format("cannot read %s, so --function is not looked for in it.", path));
        return g_bytes_new_static(&empty, sizeof(empty));
    }
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const uint8_t *)choices,
                                                          choice_count * sizeof(*choices));
    void *key = (void *)intern_format("%p %s", (void *)subject, digest);
    if (!g_hash_table_contains(planner->plans, key))
        g_hash_table_insert(planner->plans, key,
                            make_plan(planner, subject, choices, choice_count));
    return g_bytes_ref(g_hash_table_lookup(planner->plans, key));
}

const char *planner_find_named(struct planner *planner, const GPtrArray *paths)
{
    FOR_EACH (const char, path, paths) {
        struct subject *subject = subject_open(path);
        g_autoptr(GArray) matches = subject ? find_matches(planner, subject) : NULL;
        for (guint i = 0; matches && i < matches->len; i++)
            if (g_array_index(matches, struct match, i).region)
                return g_array_index(matches, struct match, i).region;
    }
    return NULL;
}

bool planner_check_tags(struct planner *planner, const GPtrArray *paths, GError **error)
{
    g_autoptr(GHashTable) failures = g_hash_table_new(NULL, NULL);
    FOR_EACH (const char, path, paths) {
        struct subject *subject = subject_open(path);
        if (!subject)
            continue;
        g_autoptr(GArray) matches = find_matches(planner, subject);
        g_bytes_unref(pack(planner, subject, matches, NULL, failures));
    }
    if (g_hash_table_size(planner->matched) < planner->patterns->len)
        return true;
    FOR_EACH (struct tag_expression, tag, planner->tags)
        if (!g_hash_table_contains(planner->resolved, tag) && g_hash_table_contains(failures, tag))
            return REFUSE(error, "%s", (const char *)g_hash_table_lookup(failures, tag));
    return true;
}
