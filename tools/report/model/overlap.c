/* SPDX-License-Identifier: MIT */
#include "overlap.h"

#include "tools/report/util/hashing.h"

/* What a process measured between two resets. */
struct process {
    uint64_t id;
    uint64_t epoch;
    uint64_t latest;       /* the most progress in any input */
    guint sources;         /* inputs that could stand for it */
    bool comes_alone;      /* in one of them */
    const char *chosen_in; /* a path, or NULL */
};

struct copy {
    struct process *process;
    uint64_t progress;
};

struct input {
    const char *path;
    GArray *copies;
    bool is_outdated;
    int need; /* 2 if it is a process's only source; 1 if the others are merged ones too */
};

struct overlap {
    GHashTable *processes;
    GPtrArray *inputs;
    bool found;
};

static guint hash_process(const void *process)
{
    return hash_word(&((const struct process *)process)->id);
}

static gboolean same_process(const void *first, const void *second)
{
    const struct process *a = first;
    const struct process *b = second;
    return a->id == b->id && a->epoch == b->epoch;
}

static void input_free(void *input)
{
    g_array_unref(((struct input *)input)->copies);
    g_free(input);
}

Overlap *overlap_new(void)
{
    Overlap *overlap = g_new0(Overlap, 1);
    overlap->processes = g_hash_table_new_full(hash_process, same_process, g_free, NULL);
    overlap->inputs = g_ptr_array_new_with_free_func(input_free);
    return overlap;
}

void overlap_free(Overlap *overlap)
{
    g_hash_table_unref(overlap->processes);
    g_ptr_array_unref(overlap->inputs);
    g_free(overlap);
}

bool overlap_add(Overlap *overlap, const struct capture *capture)
{
    struct input input = {.path = capture->path,
                          .copies = g_array_new(false, false, sizeof(struct copy))};
    FOR_EACH (const struct origin, origin, capture->origins) {
        if (!origin->process_id)
            continue;
        struct process key = {.id = origin->process_id, .epoch = origin->epoch};
        struct process *process = g_hash_table_lookup(overlap->processes, &key);
        overlap->found |= process != NULL;
        if (!process)
            g_hash_table_add(overlap->processes, process = g_memdup2(&key, sizeof(key)));
        process->latest = MAX(process->latest, origin->progress);
        g_array_append_vals(input.copies, &(struct copy){process, origin->progress}, 1);
    }
    g_ptr_array_add(overlap->inputs, g_memdup2(&input, sizeof(input)));
    return overlap->found;
}

static struct copy copy_at(const struct input *input, guint index)
{
    return g_array_index(input->copies, struct copy, index);
}

static void weigh(const GPtrArray *inputs)
{
    FOR_EACH (struct input, input, inputs) {
        for (guint i = 0; i < input->copies->len; i++)
            input->is_outdated |= copy_at(input, i).progress < copy_at(input, i).process->latest;
        for (guint i = 0; i < input->copies->len && !input->is_outdated; i++) {
            copy_at(input, i).process->sources++;
            copy_at(input, i).process->comes_alone |= input->copies->len == 1;
        }
    }
    FOR_EACH (struct input, input, inputs) {
        for (guint i = 0; i < input->copies->len; i++) {
            const struct process *process = copy_at(input, i).process;
            input->need = MAX(input->need, process->sources == 1 ? 2 : !process->comes_alone);
        }
    }
}

/* Among equals a merged one goes first, as it has its names with it. */
static int order_inputs(const void *first, const void *second)
{
    const struct input *a = *(struct input *const *)first;
    const struct input *b = *(struct input *const *)second;
    return FIRST_OF(ORDER(b->need, a->need), ORDER(b->copies->len, a->copies->len));
}

static bool take(const struct input *input)
{
    for (guint i = 0; i < input->copies->len; i++)
        if (copy_at(input, i).process->chosen_in)
            return false;
    for (guint i = 0; i < input->copies->len; i++)
        copy_at(input, i).process->chosen_in = input->path;
    return true;
}

static bool is_covered(const struct input *input, GError **error)
{
    const char *other = NULL;
    bool covered = true;
    for (guint i = 0; i < input->copies->len; i++) {
        const char *path = copy_at(input, i).process->chosen_in;
        covered &= path != NULL;
        other = other ? other : path;
    }
    return covered ||
           REFUSE(error,
                  "%s shares only some of its processes with %s, and a sum cannot be taken apart; "
                  "give the captures that it was merged from",
                  input->path, other ? other : "another input");
}

GPtrArray *overlap_choose(Overlap *overlap, GError **error)
{
    weigh(overlap->inputs);
    g_ptr_array_sort(overlap->inputs, order_inputs);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    FOR_EACH (const struct input, input, overlap->inputs)
        if (!input->is_outdated && take(input))
            g_ptr_array_add(paths, (void *)input->path);
    FOR_EACH (const struct input, input, overlap->inputs)
        if (!is_covered(input, error))
            return NULL;
    return g_steal_pointer(&paths);
}
