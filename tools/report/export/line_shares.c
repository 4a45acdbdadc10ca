/* SPDX-License-Identifier: MIT */
#include "line_shares.h"

#include "tools/report/model/line_costs.h"
#include "tools/report/symbols/resolver.h"

/* A part of every line for every path would be their product. Past this many, the paths that hold
 * little of their function each take from the line whose turn it is. */
enum { MOST_SHARES = 4096, LITTLE = 64 };

struct function {
    GArray *lines; /* struct line_share, with what is left of each */
    guint turn;    /* nothing is left of those before it */
    uint64_t paths;
    uint64_t cost;
    uint64_t left;
};

struct line_shares {
    GHashTable *functions;
    GArray *taken;
};

static void function_free(void *function)
{
    g_array_unref(((struct function *)function)->lines);
    g_free(function);
}

static void add_own_costs(GHashTable *functions, const struct node *node)
{
    struct function *function = g_hash_table_lookup(functions, node->function);
    if (function && node->self) {
        function->paths++;
        function->left = function->cost += node->self;
    }
    FOR_EACH (const struct node, child, node->children)
        add_own_costs(functions, child);
}

/* Makes the costs add up to `cost`. */
static void scale(GArray *lines, uint64_t cost)
{
    struct line_share *all = (struct line_share *)lines->data;
    struct sharing sharing = {.cost = cost};
    for (guint i = 0; i < lines->len; i++)
        sharing.weight += all[i].cost;
    for (guint i = 0; i < lines->len && sharing.weight != cost; i++)
        all[i].cost = next_share(&sharing, all[i].cost);
}

struct line_shares *line_shares_new(const struct paths *paths)
{
    struct line_shares *shares = g_new(struct line_shares, 1);
    *shares = (struct line_shares){g_hash_table_new_full(NULL, NULL, NULL, function_free),
                                   g_array_new(false, false, sizeof(struct line_share))};
    g_autoptr(GPtrArray) lines = line_costs_list(paths->lines);
    FOR_EACH (const struct line_cost, line, lines) {
        if (!line->cost)
            break;
        const char *name = line->frames->frames[line->frames->count - 1].function;
        struct function *function = g_hash_table_lookup(shares->functions, name);
        if (!function) {
            function = g_new0(struct function, 1);
            function->lines = g_array_new(false, false, sizeof(struct line_share));
            g_hash_table_insert(shares->functions, (void *)name, function);
        }
        g_array_append_vals(function->lines, &(struct line_share){line->frames, line->cost}, 1);
    }
    add_own_costs(shares->functions, paths->root);
    /* Samples become costs here. */
    FOR_EACH_VALUE (struct function, function, shares->functions)
        scale(function->lines, function->cost);
    return shares;
}

void line_shares_free(struct line_shares *shares)
{
    g_hash_table_unref(shares->functions);
    g_array_unref(shares->taken);
    g_free(shares);
}

static const struct stack *without_line(const struct node *node)
{
    return intern_stack(&(struct frame){.function = node->function}, 1);
}

/* Returns what it took. */
static uint64_t take_from(struct function *function, guint index, uint64_t most, GArray *taken)
{
    struct line_share *line = &g_array_index(function->lines, struct line_share, index);
    struct line_share share = {line->frames, MIN(most, line->cost)};
    if (share.cost)
        g_array_append_val(taken, share);
    line->cost -= share.cost;
    function->left -= share.cost;
    return share.cost;
}

/* Returns what it took. */
static uint64_t take_in_proportion(struct function *function, uint64_t cost, GArray *taken)
{
    double part = (double)cost / (double)function->left;
    uint64_t seen = 0;
    uint64_t given = 0;
    for (guint i = function->turn; i < function->lines->len; i++) {
        seen += g_array_index(function->lines, struct line_share, i).cost;
        given += take_from(function, i, less(MIN(round_to_count((double)seen * part), cost), given),
                           taken);
    }
    return given;
}

const GArray *line_shares_take(struct line_shares *shares, const struct node *node)
{
    GArray *taken = g_array_set_size(shares->taken, 0);
    struct function *function = g_hash_table_lookup(shares->functions, node->function);
    uint64_t rest = node->self;
    if (rest && function && function->left &&
        (function->paths * function->lines->len <= MOST_SHARES || rest > function->cost / LITTLE))
        rest -= take_in_proportion(function, rest, taken);
    while (rest && function && function->turn < function->lines->len) {
        rest -= take_from(function, function->turn, rest, taken);
        function->turn += rest > 0;
    }
    if (rest)
        g_array_append_vals(taken, &(struct line_share){without_line(node), rest}, 1);
    return taken;
}

const struct stack *frames_of_call(const struct node *node, const struct node *child)
{
    const struct location *call = child->site ? child->site->call : NULL;
    const struct stack *frames = call ? location_frames(call) : NULL;
    return frames && frames->frames[frames->count - 1].function == node->function
               ? frames
               : without_line(node);
}
