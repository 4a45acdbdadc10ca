/* SPDX-License-Identifier: MIT */
/* An export travels, and the user's folders and machines are nobody else's business. */
#include <stdlib.h>
#include <string.h>

#include "export.h"
#include "tools/report/model/waits.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/intern.h"

static void hide_in_waits(GArray *waits)
{
    for (guint i = 0; i < waits_count(waits); i++)
        waits_at(waits, i)->file = without_folder(waits_at(waits, i)->file);
}

/* Processes on different machines must still be told apart. */
static void hide_in_peak(struct peak *peak, GHashTable *aliases)
{
    const char *alias = g_hash_table_lookup(aliases, peak->origin.host);
    if (!alias && *peak->origin.host) {
        alias = intern_format("machine %u", g_hash_table_size(aliases) / 2 + 1);
        g_hash_table_insert(aliases, (void *)peak->origin.host, (void *)alias);
        g_hash_table_insert(aliases, (void *)alias, (void *)alias);
    }
    peak->origin.host = alias ? alias : peak->origin.host;
    hide_in_waits(peak->waits);
    peak->dump = without_folder(peak->dump);
}

static void hide_in_warnings(struct capture *capture)
{
    /* A folder's name may hold blanks, so it reaches to the clause's last slash. */
    g_autoptr(GRegex) folder =
        g_regex_new("(?<![^ (=\"])/(?:(?![,.:;)] )[^\"])*/", G_REGEX_RAW, 0, NULL);
    FOR_EACH (const struct warning, warning, capture->stored_warnings) {
        guint at;
        g_autofree char *text = g_regex_replace_literal(folder, warning->text, -1, 0, "", 0, NULL);
        if (g_ptr_array_find(capture->warnings, warning->text, &at))
            capture->warnings->pdata[at] = (void *)intern(text ? text : "");
    }
}

void hide_places(struct capture *capture)
{
    g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
    capture->program = without_folder(capture->program);
    capture->model = without_folder(capture->model);
    FOR_EACH (const struct region, region, capture->regions) {
        hide_in_waits(region->unfinished_waits);
        FOR_EACH (struct peak, peak, region->peaks)
            hide_in_peak(peak, aliases);
        FOR_EACH (const struct thread, thread, region->threads) {
            g_autoptr(GPtrArray) all = thread_all_peaks(thread);
            FOR_EACH (struct peak, peak, all)
                hide_in_peak(peak, aliases);
        }
    }
    hide_in_warnings(capture);
}

/* The length of the home folder that `path` lies in, with its slash; or 0. */
static size_t home_length(const char *path)
{
    static GRegex *homes;
    if (!homes)
        homes =
            g_regex_new("^(?:/root|(?:/[^/]+)?/(?:home|[Uu]sers)/[^/]+)/", G_REGEX_RAW, 0, NULL);
    g_autofree char *own = g_build_filename(g_get_home_dir(), "/", NULL);
    if (own[1] && g_str_has_prefix(path, own))
        return strlen(own);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (g_regex_match(homes, path, 0, &match))
        g_match_info_fetch_pos(match, 0, NULL, &end);
    return (size_t)end;
}

const char *exported_path(const char *file)
{
    static bool has_remarked;
    g_autofree char *folder = realpath(".", NULL);
    g_autofree char *here = g_build_filename(folder ? folder : "/", "/", NULL);
    size_t shared = 0;
    for (size_t i = 0; here[i] && here[i] == file[i]; i++)
        shared = here[i] == '/' ? i + 1 : shared;
    size_t home = home_length(file);
    if (shared > 1 && shared >= home) {
        g_autoptr(GString) path = g_string_new(NULL);
        for (const char *at = here + shared; (at = strchr(at, '/')); at++)
            g_string_append(path, "../");
        return intern(g_string_append(path, file + shared)->str);
    }
    if (home && !has_remarked)
        export_remark(fmt("sources in %s are named from there on: give that folder to pprof's "
                          "-source_path, or to KCachegrind",
                          fmt_text(intern_field(file, home - 1))));
    has_remarked |= home > 0;
    return file + home;
}
