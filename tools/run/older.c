/* SPDX-License-Identifier: MIT */
/* After a run that wrote no capture, a gate must not find an older one in its place. */
#include <errno.h>
#include <glib/gstdio.h>

#include "base/process.h"
#include "run.h"
#include "storage/claim.h"
#include "tools/report/commands/output.h"

static char *output;
static struct pp_owner_record us;

void expect_capture_at(const char *path)
{
    g_free(output);
    output = g_strdup(path);
    us.run_id = pp_unique_id();
    pp_owner_describe(&us, pp_wall_clock_ns(), "/");
}

void move_older_captures_aside(void)
{
    if (!output)
        return;
    g_autofree char *folder = g_path_get_dirname(output);
    g_autofree char *base = g_path_get_basename(output);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, base) ||
            !g_regex_match_simple("^(\\.[0-9]+|\\.valgrind|\\.prev)*$", name + strlen(base),
                                  G_REGEX_RAW, 0))
            continue;
        /* Hidden, since a gate may be given FILE* or the whole folder. */
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *aside = g_strdup_printf("%s/.%s.prev", folder, name);
        if (!pp_claim_is_earlier(path, &us))
            continue;
        const char *obstacle = capture_obstacle(aside);
        if (!obstacle && g_rename(path, aside) == 0)
            notify("the older capture %s is now %s.", path, aside);
        else
            notify("%s is an older capture, and cannot become %s: %s.", path, aside,
                   obstacle ? obstacle : g_strerror(errno));
    }
}
