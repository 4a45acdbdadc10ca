/* SPDX-License-Identifier: MIT */
/* An export travels, and the user's folders and machines are nobody else's business. */
#include "export.h"
#include "tools/report/util/intern.h"

static const char *without_folder(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? intern(slash + 1) : path;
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
        FOR_EACH (struct peak, peak, region->peaks)
            hide_in_peak(peak, aliases);
        FOR_EACH (struct peak, peak, region->kept)
            hide_in_peak(peak, aliases);
        FOR_EACH (const struct thread, thread, region->threads)
            FOR_EACH (struct peak, peak, thread->spikes)
                hide_in_peak(peak, aliases);
    }
    hide_in_warnings(capture);
}
