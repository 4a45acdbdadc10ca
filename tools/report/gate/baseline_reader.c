/* SPDX-License-Identifier: MIT */
/* Whatever is not understood is refused: a region that went missing would be checked no more. */
#include <string.h>

#include "baseline.h"
#include "new_hazards.h"
#include "tools/report/analysis/accounts.h"
#include "tools/report/analysis/named_tree.h"
#include "tools/report/model/assemble.h"
#include "tools/report/model/cases.h"
#include "tools/report/model/order.h"
#include "tools/report/model/tree.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/intern.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MAX_WORDS = 5, MAX_DEPTH = 4 * MAX_TREE_DEPTH, MAX_ITERATIONS = 16 };

struct reading {
    struct capture *capture;
    struct region *region;
    struct profile *profile;
    GPtrArray *path;  /* struct node: from the root to the last one */
    GHashTable *seen; /* what may stand only once */
    bool has_title;
    bool has_ended;
    /* The line at hand: */
    const char *key;
    const char *names[MAX_WORDS];
    uint64_t counts[MAX_WORDS];
    bool has_mark;
};

/* Each returns what is wrong, or NULL. */
typedef const char *line_reader(struct reading *reading);

static bool is_first(struct reading *reading, const char *name, const char *test_case)
{
    return g_hash_table_add(reading->seen, (void *)region_key(name, test_case));
}

static const char *read_setting(struct reading *reading)
{
    struct capture *capture = reading->capture;
    const struct {
        const char *key;
        const char **field;
    } settings[] = {{"backend", &capture->backend},   {"metric", &capture->metrics[0]},
                    {"engine", &capture->counter},    {"model", &capture->model},
                    {"valgrind", &capture->valgrind}, {"processor", &capture->processor},
                    {"libc", &capture->libc}};
    for (size_t i = 0; i < PP_COUNT(settings); i++)
        if (g_str_equal(settings[i].key, reading->key))
            *settings[i].field = reading->names[0];
    return is_first(reading, reading->key, NULL) ? NULL : "it stands twice";
}

static const char *read_measured(struct reading *reading)
{
    reading->capture->abilities = (uint32_t)reading->counts[0];
    reading->capture->whose_work = (uint32_t)MIN(reading->counts[1], (uint64_t)PP_WORK_ALL);
    reading->capture->model_digest = reading->counts[2];
    return is_first(reading, reading->key, NULL) ? NULL : "it stands twice";
}

static const char *read_region(struct reading *reading)
{
    if (!is_first(reading, reading->names[0], reading->names[2]))
        return "this region and case stand twice";
    struct region *region = reading->region = region_new(reading->names[0]);
    region->test_case = reading->names[2];
    region->outline =
        g_memdup2(&(struct outline){.hazard_sites = g_ptr_array_new_with_free_func(g_free),
                                    .iterations = whole_profiles_new()},
                  sizeof(struct outline));
    g_ptr_array_add(reading->capture->regions, region);
    reading->profile = NULL;
    return NULL;
}

static const char *figure_key(const struct region *region, const char *key)
{
    return intern_format("%p %s", (const void *)region, key);
}

static const char *read_figure(struct reading *reading)
{
    struct summary *summary = &reading->region->summary;
    const struct {
        const char *key;
        uint64_t *field;
    } figures[] = {
        {"worst", &summary->metrics[0].figures.max}, {"p99", &reading->region->outline->p99},
        {"sum", &summary->metrics[0].figures.sum},   {"count", &summary->metrics[0].figures.count},
        {"warmup", &summary->warmup.count},          {"interval", &summary->longest_interval}};
    for (size_t i = 0; i < PP_COUNT(figures); i++)
        if (g_str_equal(figures[i].key, reading->key))
            *figures[i].field = reading->counts[0];
    return g_hash_table_add(reading->seen, (void *)figure_key(reading->region, reading->key))
               ? NULL
               : "it stands twice in its region";
}

static const char *read_variant(struct reading *reading)
{
    g_array_append_vals(reading->region->variants,
                        &(struct pp_variant){.worst = reading->counts[0]}, 1);
    return NULL;
}

static const char *read_hazard(struct reading *reading)
{
    struct hazard_site site = {reading->names[0], reading->names[1], reading->names[2],
                               reading->counts[3]};
    g_ptr_array_add(reading->region->outline->hazard_sites, g_memdup2(&site, sizeof(site)));
    return NULL;
}

static struct profile *start_profile(struct reading *reading, uint64_t iterations)
{
    struct profile profile = {.lines = reading->has_mark ? NULL : g_hash_table_new(NULL, NULL),
                              .iterations = iterations,
                              .cost_factor = 1 / (double)iterations,
                              .is_outline = true,
                              .by_own_line = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_ptr_array_set_size(reading->path, 0);
    return reading->profile = g_memdup2(&profile, sizeof(profile));
}

static const char *read_iteration(struct reading *reading)
{
    GPtrArray *iterations = reading->region->outline->iterations;
    if (iterations->len == MAX_ITERATIONS)
        return "its region has too many iterations";
    bool has_number = g_str_equal(reading->key, "iteration");
    struct whole_profile whole = {.iteration = has_number ? reading->counts[0] : NO_NUMBER,
                                  .profile = start_profile(reading, 1)};
    g_ptr_array_add(iterations, g_memdup2(&whole, sizeof(whole)));
    return NULL;
}

static const char *read_all(struct reading *reading)
{
    struct outline *outline = reading->region->outline;
    if (outline->mean)
        return "it stands twice in its region";
    outline->mean = start_profile(reading, MAX(reading->counts[0], 1));
    return NULL;
}

static const char *read_node(struct reading *reading)
{
    GPtrArray *path = reading->path;
    uint64_t depth = reading->counts[0];
    if (depth > MIN(path->len, MAX_DEPTH) || (!depth && path->len))
        return "its depth does not follow from the line above";
    struct node *node =
        depth ? node_child(path->pdata[depth - 1], reading->names[1]) : node_new(reading->names[1]);
    if (!depth)
        reading->profile->trees[WITH_INLINED] = node;
    node->inlined = depth && g_str_equal(reading->key, "inlined");
    node->total += reading->counts[2];
    node->calls += reading->counts[3];
    node->collapsed = reading->has_mark;
    g_ptr_array_set_size(path, (int)depth);
    g_ptr_array_add(path, node);
    return NULL;
}

static const char *read_source_line(struct reading *reading)
{
    struct profile *profile = reading->profile;
    struct frame line = {reading->names[0], *reading->names[1] ? reading->names[1] : NULL,
                         reading->counts[2]};
    struct account account = {{intern_stack(&line, 1), NULL, true},
                              {(double)reading->counts[3] * profile->cost_factor,
                               (double)reading->counts[4] * profile->cost_factor}};
    g_hash_table_insert(profile->by_own_line, (void *)account.owner.key,
                        g_memdup2(&account, sizeof(account)));
    return NULL;
}

static const char *read_floor(struct reading *reading)
{
    reading->profile->floor = (double)reading->counts[0] * reading->profile->cost_factor;
    return NULL;
}

static const char *read_end(struct reading *reading)
{
    reading->has_ended = true;
    return NULL;
}

enum place { ANYWHERE, IN_REGION, IN_PROFILE };

static const struct line_form {
    const char *keys;
    const char *words; /* n for a name, c for a count */
    const char *mark;  /* a last word that may be there; or NULL */
    enum place place;
    line_reader *read;
} forms[] = {
    {" backend metric engine model valgrind processor libc ", "n", NULL, ANYWHERE, read_setting},
    {" measured ", "ccc", NULL, ANYWHERE, read_measured},
    {" region ", "nnn", NULL, ANYWHERE, read_region},
    {" worst p99 sum count warmup interval ", "c", NULL, IN_REGION, read_figure},
    {" variant ", "c", NULL, IN_REGION, read_variant},
    {" hazard ", "nnnc", NULL, IN_REGION, read_hazard},
    {" iteration ", "c", "no-lines", IN_REGION, read_iteration},
    {" some-iteration ", "", "no-lines", IN_REGION, read_iteration},
    {" all ", "c", "no-lines", IN_REGION, read_all},
    {" call ", "cncc", "...", IN_PROFILE, read_node},
    {" inlined ", "cnc", "...", IN_PROFILE, read_node},
    {" line ", "nnccc", NULL, IN_PROFILE, read_source_line},
    {" others-at-most ", "c", NULL, IN_PROFILE, read_floor},
    {" end ", "", NULL, ANYWHERE, read_end},
};

static const char *read_form(struct reading *reading, const struct line_form *form, char **words)
{
    size_t count = strlen(form->words);
    size_t given = g_strv_length(words);
    reading->has_mark = given == count + 1 && g_strcmp0(words[count], form->mark) == 0;
    if (given != count + reading->has_mark)
        return fmt("expected %s behind \"%s\"", fmt_plural(count, "value"), reading->key);
    memset(reading->counts, 0, sizeof(reading->counts));
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_uri_unescape_string(words[i], NULL);
        if (form->words[i] == 'c' ? !g_ascii_string_to_unsigned(words[i], 10, 0, UINT64_MAX,
                                                                &reading->counts[i], NULL)
                                  : !name)
            return fmt("\"%s\" is no %s", fmt_within(words[i], 40),
                       form->words[i] == 'c' ? "whole number" : "escaped name");
        reading->names[i] = form->words[i] == 'n' ? intern(name) : NULL;
    }
    if ((form->place == IN_REGION && !reading->region) ||
        (form->place == IN_PROFILE && !reading->profile))
        return "it lacks the heading that it belongs under";
    return form->read(reading);
}

static const char *read_title(struct reading *reading, char **words)
{
    reading->has_title = true;
    if (!g_str_equal(words[0], BASELINE_TITLE) || g_strv_length(words) != 2)
        return "expected the title, " BASELINE_TITLE;
    return g_str_equal(words[1], fmt("%d", BASELINE_VERSION))
               ? NULL
               : "it is of a newer format than this peakprof reads";
}

static const char *read_line(struct reading *reading, char *line)
{
    g_auto(GStrv) words = NULL;
    line = g_strstrip(line);
    if (!*line || *line == '#')
        return NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return "a quotation mark is missing";
    if (!reading->has_title)
        return read_title(reading, words);
    if (reading->has_ended)
        return "it stands behind the end";
    g_autofree char *key = g_strdup_printf(" %s ", words[0]);
    reading->key = intern(words[0]);
    for (size_t i = 0; i < PP_COUNT(forms) && !strchr(words[0], ' '); i++)
        if (strstr(forms[i].keys, key))
            return read_form(reading, &forms[i], words + 1);
    return fmt("\"%s\" is not known", fmt_within(words[0], 40));
}

static bool finish_profile(struct profile *profile)
{
    struct node *all = profile->trees[WITH_INLINED];
    if (!all)
        return false;
    struct node *real = profile->trees[REAL_FUNCTIONS] = tree_without_inlined(all);
    tree_finish(all, 0);
    tree_finish(real, 0);
    return true;
}

static const char *lack_of_region(const struct reading *reading, const struct region *region)
{
    static const char *const needed[] = {"worst", "p99", "sum", "count"};
    for (size_t i = 0; i < PP_COUNT(needed); i++)
        if (!g_hash_table_contains(reading->seen, figure_key(region, needed[i])))
            return needed[i];
    if (!region->summary.metrics[0].figures.count)
        return "count";
    FOR_EACH (struct whole_profile, whole, region->outline->iterations) {
        if (!finish_profile(whole->profile))
            return "call";
        whole->cost = whole->profile->trees[WITH_INLINED]->total;
    }
    return region->outline->mean && !finish_profile(region->outline->mean) ? "call" : NULL;
}

static bool finish(const struct reading *reading, GError **error)
{
    struct capture *capture = reading->capture;
    if (!reading->has_ended)
        return REFUSE(error, "the baseline is cut short: its last line, \"end\", is missing");
    if (!*capture->metrics[0] ||
        !g_hash_table_contains(reading->seen, region_key(intern("measured"), NULL)))
        return REFUSE(error, "the baseline lacks its \"metric\" or \"measured\" line");
    g_autoptr(GHashTable) cases = g_hash_table_new(NULL, NULL);
    FOR_EACH (const struct region, region, capture->regions) {
        const char *lack = lack_of_region(reading, region);
        if (lack)
            return REFUSE(error, "region \"%s\" of case \"%s\" lacks a \"%s\" line", region->name,
                          region->test_case, lack);
        g_array_sort(region->variants, order_variants);
        g_hash_table_add(cases, (void *)region->test_case);
    }
    capture->case_count = g_hash_table_size(cases);
    if (capture->case_count > 1 && capture_lacks_cases(capture))
        return REFUSE(error, "only some of the baseline's regions have a case");
    g_ptr_array_sort(capture->regions, order_regions);
    return true;
}

static bool is_conflict_mark(const char *line)
{
    line += strspn(line, " \t");
    return g_str_has_prefix(line, "<<<<<<<") || g_str_has_prefix(line, "=======") ||
           g_str_has_prefix(line, ">>>>>>>") || g_str_has_prefix(line, "|||||||");
}

static bool read_lines(struct reading *reading, char **lines, GError **error)
{
    for (size_t i = 0; lines[i]; i++)
        if (is_conflict_mark(lines[i]))
            return REFUSE(error,
                          "line %zu: a merge conflict is left in the baseline; make it again from "
                          "the merged code, with `peakprof-report baseline`",
                          i + 1);
    for (size_t i = 0; lines[i]; i++) {
        const char *problem = read_line(reading, lines[i]);
        if (problem)
            return REFUSE(error, "line %zu: %s", i + 1, problem);
    }
    return finish(reading, error);
}

bool is_baseline_text(const char *start, size_t size)
{
    return g_strstr_len(start, (gssize)size, BASELINE_TITLE) != NULL;
}

struct capture *baseline_from_text(const char *text, size_t size, GError **error)
{
    g_autoptr(GRegex) spacing = g_regex_new("\\A" BYTE_ORDER_MARK "|[ \\t]+", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(spacing, text, (gssize)size, 0, " ", 0, NULL);
    g_auto(GStrv) lines = g_regex_split_simple("\r?\n|\r", plain ? plain : "", G_REGEX_RAW, 0);
    g_autoptr(Capture) capture = capture_new();
    capture->path = capture->program = capture->backend = capture->metrics[0] = capture->counter =
        capture->model = capture->valgrind = capture->processor = capture->libc = intern("");
    capture->metric_count = 1;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct reading reading = {.capture = capture, .path = path, .seen = seen};
    return read_lines(&reading, lines, error) ? g_steal_pointer(&capture) : NULL;
}
