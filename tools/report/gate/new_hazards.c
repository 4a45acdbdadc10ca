/* SPDX-License-Identifier: MIT */
#include "new_hazards.h"

#include <string.h>

#include "base/text.h"
#include "settings/function_names.h"
#include "tools/report/analysis/focus.h"
#include "tools/report/symbols/resolver.h"
#include "tools/report/util/intern.h"

static const struct stack *inner_frames(const struct hazard *hazard)
{
    return trail_frames(intern_trail(hazard->trail->places, hazard->inner_places));
}

/* Short enough for a text baseline. */
static const char *with_digest(const char *head, const GString *whole)
{
    return intern_format("%s#%08x", head, (uint32_t)pp_hash_text(pp_span_of(whole->str)));
}

/* Inlining changes no path, as inlined functions are in it too. */
static const char *path_of(const struct stack *stack)
{
    g_autoptr(GString) path = g_string_new(NULL);
    struct pp_span name = pp_span_of("");
    for (size_t i = stack->count; i--;) {
        const char *function = stack->frames[i].function;
        if (is_offset(function))
            continue;
        name = pp_plain_function_name(function);
        g_string_append_printf(path, "%.*s\n", (int)name.length, name.start);
    }
    return with_digest(intern_field(name.start, name.length), path);
}

static const char *lines_of(const struct stack *stack)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count; frame++)
        g_string_append_printf(lines, "%s:%" G_GUINT64_FORMAT "\n",
                               is_offset(frame->function) ? frame->function : "", frame->line);
    return with_digest("", lines);
}

static char *key_of(const struct hazard *hazard)
{
    return g_strdup_printf("%p %s", (const void *)inner_frames(hazard), hazard->name);
}

static GPtrArray *list_sites(const GPtrArray *hazards, GHashTable *by_key)
{
    GPtrArray *sites = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const struct hazard, hazard, hazards) {
        g_autofree char *key = key_of(hazard);
        struct hazard_site *site = g_hash_table_lookup(by_key, key);
        if (!site) {
            const struct stack *stack = inner_frames(hazard);
            site = g_new(struct hazard_site, 1);
            *site = (struct hazard_site){hazard->name, path_of(stack), lines_of(stack), 0};
            g_ptr_array_add(sites, site);
            g_hash_table_insert(by_key, g_steal_pointer(&key), site);
        }
        site->count += hazard->count;
    }
    return sites;
}

GPtrArray *hazard_sites(const GPtrArray *hazards)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return list_sites(hazards, by_key);
}

enum likeness { PATH = 1, LINES = 2, COUNT = 4 };

static char *likeness_key(const struct hazard_site *site, unsigned likeness)
{
    return g_strdup_printf("%p %p %" G_GUINT64_FORMAT " %s",
                           likeness & PATH ? (const void *)site->path : NULL,
                           likeness & LINES ? (const void *)site->lines : NULL,
                           likeness & COUNT ? site->count : 0, site->name);
}

/* `paired` has how alike each site of either build is to its partner. */
static void pair(const GPtrArray *now, const GPtrArray *before, unsigned likeness,
                 GHashTable *paired)
{
    g_autoptr(GHashTable) unpaired =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (struct hazard_site, site, before) {
        g_autofree char *key = likeness_key(site, likeness);
        GPtrArray *alike = g_hash_table_lookup(unpaired, key);
        if (!alike)
            g_hash_table_insert(unpaired, g_steal_pointer(&key), alike = g_ptr_array_new());
        if (!g_hash_table_contains(paired, site))
            g_ptr_array_add(alike, site);
    }
    FOR_EACH (struct hazard_site, site, now) {
        g_autofree char *key = likeness_key(site, likeness);
        GPtrArray *alike =
            g_hash_table_contains(paired, site) ? NULL : g_hash_table_lookup(unpaired, key);
        for (guint i = 0; alike && i < alike->len; i++) {
            /* One that has gone from another path has moved here, unless this is commoner. */
            if (!(likeness & PATH) && ((struct hazard_site *)alike->pdata[i])->count < site->count)
                continue;
            g_hash_table_insert(paired, g_ptr_array_remove_index_fast(alike, i), NULL);
            g_hash_table_insert(paired, site, GUINT_TO_POINTER(likeness));
            break;
        }
    }
}

GPtrArray *new_hazards(const GPtrArray *now, const GPtrArray *before, bool *is_ambiguous)
{
    static const unsigned passes[] = {
        PATH | LINES | COUNT, PATH | COUNT, PATH | LINES, PATH, COUNT, 0};
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) sites = list_sites(now, by_key);
    g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < PP_COUNT(passes); i++)
        pair(sites, before, passes[i], paired);
    g_autoptr(GHashTable) gained = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const struct hazard_site, site, sites)
        if (!g_hash_table_contains(paired, site))
            g_hash_table_add(gained, likeness_key(site, PATH | COUNT));
    GPtrArray *found = g_ptr_array_new();
    FOR_EACH (struct hazard, hazard, now) {
        g_autofree char *key = key_of(hazard);
        const struct hazard_site *site = g_hash_table_lookup(by_key, key);
        g_autofree char *alike = likeness_key(site, PATH | COUNT);
        bool may_be_meant = g_hash_table_contains(gained, alike) &&
                            !(GPOINTER_TO_UINT(g_hash_table_lookup(paired, site)) & LINES);
        if (may_be_meant)
            g_ptr_array_add(found, hazard);
        *is_ambiguous |= may_be_meant && g_hash_table_contains(paired, site);
    }
    return found;
}

bool hazard_can_wait(const struct hazard *hazard)
{
    /* A futex is the waking of a thread, or a lock. */
    static const char *const prompt[] = {
        "get*id",      "get*ids",        "getcpu",       "getrusage",   "getrlimit", "prlimit64",
        "getpriority", "getrandom",      "gettimeofday", "time",        "times",     "clock_get*",
        "sched_*",     "rt_sigprocmask", "rt_sigaction", "sigaltstack", "*kill",     "futex",
        "brk",         "mmap",           "munmap",       "mremap",      "mprotect",  "madvise",
        "clone*",      "set_*",          "rseq",         "*prctl",      "uname",     "sysinfo",
        "lseek",       "timer_*",        "exit",         "membarrier"};
    for (size_t i = 0; i < PP_COUNT(prompt); i++)
        if (g_pattern_match_simple(prompt[i], hazard->name))
            return false;
    return hazard->kind == PP_HAZARD_SYSCALL;
}

bool hazard_is_allowed(const struct hazard *hazard, char *const *patterns)
{
    for (; patterns && *patterns; patterns++) {
        if (function_is_named(hazard->name, *patterns))
            return true;
        for (size_t i = 0; i < hazard->stack->count; i++)
            if (function_is_named(hazard->stack->frames[i].function, *patterns))
                return true;
    }
    return false;
}
