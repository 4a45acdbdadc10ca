/* SPDX-License-Identifier: MIT */
#include "accounts.h"

#include "align.h"
#include "own_code.h"
#include "tools/report/model/line_costs.h"
#include "tools/report/model/waits.h"
#include "tools/report/symbols/resolver.h"
#include "tools/report/util/intern.h"

struct owner owner_at(const struct attribution *how, const struct location *place)
{
    struct owner *known = g_hash_table_lookup(how->owners, place);
    if (known)
        return *known;
    struct owner owner = {0};
    const struct stack *frames = location_frames(place);
    for (const struct frame *frame = frames->frames;
         frame < frames->frames + frames->count && !owner.key; frame++)
        if ((!how->function || frame->function == how->function) && is_own_line(frame, place))
            owner = (struct owner){intern_stack(frame, 1), place, true};
    g_hash_table_insert(how->owners, (void *)place, g_memdup2(&owner, sizeof(owner)));
    return owner;
}

static struct owner whole_function(const struct location *function, bool is_own)
{
    return (struct owner){function_frame(function), function, is_own};
}

/* Code with no lines that is linked into a program with lines is taken for a static library. */
struct owner owner_of_node(const struct attribution *how, const struct node *node,
                           struct owner above)
{
    struct owner at_call = node->site->call ? owner_at(how, node->site->call) : (struct owner){0};
    if (at_call.key)
        above = at_call;
    const struct location *function = node->site->function;
    /* Time that was spent at no known place is no line's. */
    if (!node->site->call && is_unsampled_leaf(node->function) &&
        (!how->function || how->function == how->profile->sites->function))
        return whole_function(function, false);
    if (how->function)
        return above;
    const struct stack *entry = location_frames(function);
    const struct frame *outermost = &entry->frames[entry->count - 1];
    bool is_linked_in =
        above.key && above.key->frames[0].file && above.place->module == function->module;
    bool is_own = outermost->file ? is_own_line(outermost, function)
                                  : !is_linked_in && may_be_own_function(function);
    return is_own || !above.is_own ? whole_function(function, is_own) : above;
}

static void split_free(void *split)
{
    g_ptr_array_unref(((struct split *)split)->lines);
    g_free(split);
}

struct attribution attribution_new(const struct profile *profile, const char *function)
{
    struct attribution how = {profile, function,
                              g_hash_table_new_full(NULL, NULL, NULL, split_free),
                              g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_autoptr(GPtrArray) lines = line_costs_list(profile->lines);
    FOR_EACH (struct line_cost, line, lines) {
        struct split *split = g_hash_table_lookup(how.splits, line->place->function);
        if (!split) {
            split = g_memdup2(&(struct split){.lines = g_ptr_array_new()}, sizeof(*split));
            g_hash_table_insert(how.splits, (void *)line->place->function, split);
        }
        g_ptr_array_add(split->lines, line);
        split->cost += (double)line->cost;
        split->unowned += owner_at(&how, line->place).key ? 0 : (double)line->cost;
    }
    return how;
}

void attribution_clear(struct attribution *how)
{
    g_hash_table_unref(how->splits);
    g_hash_table_unref(how->owners);
}

static double unowned_share(const struct attribution *how, const struct node *node)
{
    const struct split *split = g_hash_table_lookup(how->splits, node->function);
    if (split && split->cost > 0)
        return split->unowned / split->cost;
    /* The lines of folded paths are there, under their own functions. */
    return how->profile->lines && g_str_equal(node->function, "[folded]") ? 0 : 1;
}

static struct line_figures *account_of(GHashTable *accounts, struct owner owner)
{
    struct account *account = g_hash_table_lookup(accounts, owner.key);
    if (!account) {
        account = g_memdup2(&(struct account){.owner = owner}, sizeof(*account));
        g_hash_table_insert(accounts, (void *)owner.key, account);
    }
    return &account->figures;
}

static void charge_calls(const struct attribution *how, GHashTable *accounts,
                         const struct node *node, struct owner above)
{
    struct owner owner = owner_of_node(how, node, above);
    if (owner.key && node->self)
        account_of(accounts, owner)->cost +=
            (double)node->self * how->profile->cost_factor * unowned_share(how, node);
    FOR_EACH (const struct node, child, node->children)
        charge_calls(how, accounts, child, owner);
}

GHashTable *accounts_new(const struct attribution *how)
{
    const struct profile *profile = how->profile;
    GHashTable *accounts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) lines = line_costs_list(profile->lines);
    FOR_EACH (const struct line_cost, line, lines) {
        struct owner owner = owner_at(how, line->place);
        if (!owner.key)
            continue;
        struct line_figures *figures = account_of(accounts, owner);
        figures->cost += (double)line->cost * profile->line_cost_factor;
        if (intern_stack(line->frames->frames, 1) == owner.key)
            figures->runs += (double)line->runs * profile->line_runs_factor;
    }
    charge_calls(how, accounts, profile->sites, (struct owner){0});
    return accounts;
}

/* Lines are matched within a function and the name of its file, whose folder may differ. */
static const struct stack *group_key(const char *function, const char *file, bool by_file)
{
    const char *name = by_file || !file ? without_folder(file) : intern("");
    return intern_stack(&(struct frame){function, name, 0}, 1);
}

/* Arrays of struct aligned_line, by group_key(). `renames` may be NULL. */
static GHashTable *group_lines(GHashTable *accounts, GHashTable *renames, bool by_file)
{
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    FOR_EACH_VALUE (struct account, account, accounts) {
        const struct frame *line = &account->owner.key->frames[0];
        const char *renamed = renames ? g_hash_table_lookup(renames, line->function) : NULL;
        const struct stack *key =
            group_key(renamed ? renamed : line->function, line->file, by_file);
        GArray *group = g_hash_table_lookup(groups, key);
        if (!group)
            g_hash_table_insert(groups, (void *)key,
                                group = g_array_new(false, false, sizeof(struct aligned_line)));
        struct aligned_line each = {line->line, account->figures.cost, account->figures.runs,
                                    account, NULL};
        g_array_append_val(group, each);
    }
    return groups;
}

/* The same by today's names. A function that had its name already comes before one that got it. */
static GHashTable *group_earlier_lines(GHashTable *accounts, GHashTable *renames, bool by_file)
{
    GHashTable *groups = group_lines(accounts, renames, by_file);
    g_autoptr(GHashTable) by_old_name = group_lines(accounts, NULL, by_file);
    GHashTableIter at;
    g_hash_table_iter_init(&at, by_old_name);
    for (void *key, *lines; g_hash_table_iter_next(&at, &key, &lines);)
        g_hash_table_insert(groups, key, g_array_ref(lines));
    return groups;
}

GHashTable *accounts_aligned(GHashTable *now, GHashTable *before, GHashTable *renames)
{
    GHashTable *aligned = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) ours = group_lines(now, NULL, true);
    g_autoptr(GHashTable) in_same_file = group_earlier_lines(before, renames, true);
    g_autoptr(GHashTable) in_any_file = group_earlier_lines(before, renames, false);
    GHashTableIter at;
    void *key;
    void *value;
    for (g_hash_table_iter_init(&at, ours); g_hash_table_iter_next(&at, &key, &value);) {
        GArray *lines = value;
        GArray *earlier = g_hash_table_lookup(in_same_file, key);
        const struct frame *group = ((const struct stack *)key)->frames;
        if (!earlier && group->file)
            earlier =
                g_hash_table_lookup(in_any_file, group_key(group->function, group->file, false));
        if (earlier)
            align_lines(lines, earlier);
        for (guint i = 0; i < lines->len; i++) {
            const struct aligned_line *line = &g_array_index(lines, struct aligned_line, i);
            if (line->partner)
                *account_of(aligned, ((const struct account *)line->owner)->owner) =
                    ((const struct account *)line->partner)->figures;
        }
    }
    return aligned;
}
