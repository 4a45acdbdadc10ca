/* SPDX-License-Identifier: MIT */
/* Nothing that differs between two runs of one program, or two checkouts, may go in. */
#include <string.h>

#include "baseline.h"
#include "new_hazards.h"
#include "tools/report/analysis/named_tree.h"
#include "tools/report/analysis/spikes.h"
#include "tools/report/model/cases.h"
#include "tools/report/model/order.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/intern.h"

enum { WORST_ROWS = 40, OTHER_ROWS = 16, OTHER_KINDS = 2, MOST_CALLEES = 200 };
/* Each line that costs over a hundredth is listed, so growth of 2% at any one line is found. */
enum { LARGE_LINE_SHARE = 100 };

/* Editors and terminals act on unusual spaces and on marks of direction. */
static bool is_all_visible(const char *name)
{
    if (!g_utf8_validate(name, -1, NULL))
        return false;
    for (; *name; name = g_utf8_next_char(name))
        if (*name & 0x80 &&
            (!g_unichar_isgraph(g_utf8_get_char(name)) || g_unichar_isspace(g_utf8_get_char(name))))
            return false;
    return true;
}

static void add_name(GString *text, const char *name)
{
    g_autofree char *escaped =
        g_uri_escape_string(name, " !#&'()*+,/:;<=>?@[]^{|}", is_all_visible(name));
    g_autoptr(GString) word = g_string_new(escaped);
    /* So that no editor takes it for spacing. */
    g_string_replace(word, "  ", " %20", 0);
    g_string_append_printf(text, " \"%s\"", word->str);
}

static void add_file(GString *text, const char *path)
{
    const char *slash = strrchr(path, '/');
    add_name(text, slash ? slash + 1 : path);
}

/* clang names a lambda by the path of its file. */
static void add_function(GString *text, const char *function)
{
    g_autoptr(GRegex) folder =
        strstr(function, " at ") ? g_regex_new("(?<= at )[^()]*/", G_REGEX_RAW, 0, NULL) : NULL;
    g_autofree char *short_form =
        folder ? g_regex_replace_literal(folder, function, -1, 0, "", 0, NULL) : NULL;
    add_name(text, short_form ? short_form : function);
}

static void add_count(GString *text, const char *lead, uint64_t count)
{
    g_string_append_printf(text, "%s%" G_GUINT64_FORMAT, lead, count);
}

static void add_setting(GString *text, const char *key, const char *value)
{
    if (!*value)
        return;
    add_file(g_string_append(text, key), value);
    g_string_append_c(text, '\n');
}

static void add_head(GString *text, const struct capture *capture)
{
    g_string_append_printf(text, "%s %d\n# Written by `peakprof-report baseline`, for `check`.\n",
                           BASELINE_TITLE, BASELINE_VERSION);
    add_setting(text, "backend", capture->backend);
    add_name(g_string_append(text, "metric"), capture->metrics[0]);
    g_string_append_c(text, '\n');
    add_setting(text, "engine", capture->counter);
    add_setting(text, "model", capture->model);
    add_setting(text, "valgrind", capture->valgrind);
    add_setting(text, "processor", capture->processor);
    add_setting(text, "libc", capture->libc);
    add_count(text, "measured ", capture->abilities);
    add_count(text, " ", capture->whose_work);
    add_count(text, " ", capture->model_digest);
    g_string_append_c(text, '\n');
}

static bool makes_real_calls(const struct node *node)
{
    FOR_EACH (const struct node, child, node->children)
        if (!child->inlined || makes_real_calls(child))
            return true;
    return false;
}

/* A node that is opened has all its callees listed, so one that a later build adds is known to be
 * new. Returns the rows that it adds. */
static guint open_node(const struct node *node, GHashTable *opened, GPtrArray *closed)
{
    guint rows = node->children->len;
    g_hash_table_add(opened, (void *)node);
    FOR_EACH (struct node, child, node->children) {
        if (child->inlined && makes_real_calls(child))
            rows += open_node(child, opened, closed);
        else if (child->children->len && child->children->len <= MOST_CALLEES)
            g_ptr_array_add(closed, child);
    }
    return rows;
}

static int order_by_total(const void *first, const void *second)
{
    return ORDER((*(struct node *const *)second)->total, (*(struct node *const *)first)->total);
}

static int order_by_function(const void *first, const void *second)
{
    return strcmp((*(struct node *const *)first)->function,
                  (*(struct node *const *)second)->function);
}

static void add_node(GString *text, const struct node *node, guint depth, GHashTable *opened)
{
    bool is_open = g_hash_table_contains(opened, node);
    add_count(text, node->inlined ? "    inlined " : "    call ", depth);
    add_function(text, node->function);
    add_count(text, " ", node->total);
    if (!node->inlined)
        add_count(text, " ", node->calls);
    g_string_append(text, is_open || !node->children->len ? "\n" : " ...\n");
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    if (is_open)
        g_ptr_array_extend(children, node->children, NULL, NULL);
    g_ptr_array_sort(children, order_by_function);
    FOR_EACH (const struct node, child, children)
        add_node(text, child, depth + 1, opened);
}

static void add_tree(GString *text, const struct node *root, guint room)
{
    g_autoptr(GHashTable) opened = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) closed = g_ptr_array_new();
    for (guint rows = open_node(root, opened, closed); rows < room && closed->len;) {
        g_ptr_array_sort(closed, order_by_total);
        rows += open_node(g_ptr_array_remove_index(closed, 0), opened, closed);
    }
    add_node(text, root, 0, opened);
}

static int order_by_line(const void *first, const void *second)
{
    return order_stacks((*(struct account *const *)first)->owner.key,
                        (*(struct account *const *)second)->owner.key);
}

static int order_by_cost(const void *first, const void *second)
{
    int order = ORDER(round_to_count((*(struct account *const *)second)->figures.cost),
                      round_to_count((*(struct account *const *)first)->figures.cost));
    return order ? order : order_by_line(first, second);
}

static void add_lines(GString *text, const struct profile *profile, guint room)
{
    struct attribution how = attribution_new(profile, NULL);
    g_autoptr(GHashTable) accounts = accounts_new(&how);
    attribution_clear(&how);
    double iterations = (double)profile->iterations;
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    FOR_EACH_VALUE (struct account, account, accounts) {
        account->figures.cost *= iterations;
        account->figures.runs *= iterations;
        if (round_to_count(account->figures.cost))
            g_ptr_array_add(lines, account);
    }
    g_ptr_array_sort(lines, order_by_cost);
    double large = (double)profile->sites->total / LARGE_LINE_SHARE;
    while (room < lines->len && ((struct account *)lines->pdata[room])->figures.cost > large)
        room++;
    const struct account *next = lines->len > room ? lines->pdata[room] : NULL;
    g_ptr_array_set_size(lines, (int)MIN(lines->len, room));
    g_ptr_array_sort(lines, order_by_line);
    FOR_EACH (const struct account, account, lines) {
        const struct frame *line = account->owner.key->frames;
        add_function(g_string_append(text, "    line"), line->function);
        add_file(text, line->file ? line->file : "");
        add_count(text, " ", line->line);
        add_count(text, " ", round_to_count(account->figures.cost));
        add_count(text, " ", round_to_count(account->figures.runs));
        g_string_append_c(text, '\n');
    }
    if (next)
        g_string_append_printf(text, "    others-at-most %" G_GUINT64_FORMAT "\n",
                               round_to_count(next->figures.cost));
}

/* Takes `profile`, which may be NULL. Samples would differ in every run. */
static void add_profile(GString *text, const char *heading, struct profile *profile, guint room)
{
    if (profile && !profile->sampled && profile->iterations) {
        g_string_append_printf(text, "  %s%s\n", heading, profile->lines ? "" : " no-lines");
        add_tree(text, profile_tree(profile, WITH_INLINED), room);
        add_lines(text, profile, room);
    }
    profile_free(profile);
}

/* Where threads share the work, an iteration's number is a matter of their timing. */
static void add_iteration(GString *text, const struct region *region, const struct peak *peak,
                          guint room)
{
    bool is_steady = region->threads->len == 1 && g_str_equal(peak->thread_name, "main");
    add_profile(text,
                is_steady ? fmt("iteration %" G_GUINT64_FORMAT, peak->iteration) : "some-iteration",
                profile_of_peak(peak), room);
}

static void add_profiles(GString *text, const struct region *region)
{
    const struct pp_figures *costs = &region->summary.metrics[0].figures;
    const struct peak *worst = region->peaks->len ? region->peaks->pdata[0] : NULL;
    if (worst)
        add_iteration(text, region, worst, WORST_ROWS);
    g_autoptr(GPtrArray) spikes = region_spikes(region);
    guint others = 0;
    FOR_EACH (const struct spike, spike, spikes)
        if ((!worst || order_peaks(&spike->worst, &worst) != 0) && others++ < OTHER_KINDS)
            add_iteration(text, region, spike->worst, OTHER_ROWS);
    if (!worst || pp_figures_min(costs) != costs->max) {
        struct profile *mean = profile_of_mean(region);
        add_profile(text, fmt("all %" G_GUINT64_FORMAT, mean ? mean->iterations : 0), mean,
                    WORST_ROWS / 2);
    }
}

static int order_sites_of_hazards(const void *first, const void *second)
{
    const struct hazard_site *a = *(struct hazard_site *const *)first;
    const struct hazard_site *b = *(struct hazard_site *const *)second;
    return FIRST_OF(strcmp(a->name, b->name), strcmp(a->path, b->path), strcmp(a->lines, b->lines),
                    ORDER(a->count, b->count));
}

static void add_hazards(GString *text, const struct region *region)
{
    g_autoptr(GPtrArray) sites = hazard_sites(region->hazards);
    g_ptr_array_sort(sites, order_sites_of_hazards);
    FOR_EACH (const struct hazard_site, site, sites) {
        add_name(g_string_append(text, "  hazard"), site->name);
        add_name(text, site->path);
        add_name(text, site->lines);
        add_count(text, " ", site->count);
        g_string_append_c(text, '\n');
    }
}

static void add_region(GString *text, const struct region *region)
{
    const struct summary *summary = &region->summary;
    add_name(g_string_append(text, "\nregion"), region->name);
    add_name(g_string_append(text, " case"), region->test_case);
    add_count(text, "\n  worst ", summary->metrics[0].figures.max);
    add_count(text, "\n  p99 ", summary_percentile(summary, 990));
    add_count(text, "\n  sum ", summary->metrics[0].figures.sum);
    add_count(text, "\n  count ", summary->metrics[0].figures.count);
    if (summary->warmup.count)
        add_count(text, "\n  warmup ", summary->warmup.count);
    if (summary->longest_interval)
        add_count(text, "\n  interval ", summary->longest_interval);
    for (guint i = 0; variants_differ(region) && i < region->variants->len; i++)
        add_count(text, "\n  variant ",
                  g_array_index(region->variants, struct pp_variant, i).worst);
    g_string_append_c(text, '\n');
    add_hazards(text, region);
    add_profiles(text, region);
}

GString *baseline_to_text(const struct capture *capture, const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    add_head(text, capture);
    FOR_EACH (const struct region, region, capture->regions)
        if (region->summary.metrics[0].figures.count &&
            (!names->len || g_ptr_array_find((GPtrArray *)names, region->name, NULL)))
            add_region(text, region);
    return g_string_append(text, "\nend\n");
}
