/* SPDX-License-Identifier: MIT */
#include "ledger.h"

enum { MAX_STACKS = 65536, CROWD = 16384, ALWAYS_KEPT = CROWD / 4, MAX_IN_SLOT = 4096 };

/* A slot that has changed. */
struct span {
    size_t offset;
    pid_t tid; /* 0 for any */
    uint64_t began;
    uint64_t ended;
};

struct wait *wait_new(enum pp_wait_kind kind, pid_t tid)
{
    struct wait *wait = g_rc_box_new0(struct wait);
    wait->kind = kind;
    wait->tid = tid;
    return wait;
}

static void wait_clear(void *item)
{
    struct wait *wait = item;
    g_free(wait->file);
    g_free(wait->other_name);
}

void wait_release(void *wait)
{
    g_rc_box_release_full(wait, wait_clear);
}

static void slot_free(void *item)
{
    struct slot *slot = item;
    g_clear_pointer(&slot->waits, g_ptr_array_unref);
    g_free(slot);
}

static guint hash_total(const void *item)
{
    const struct wait *wait = item;
    return g_direct_hash(wait->at.stack) * 31 + wait->region;
}

static gboolean is_same_total(const void *first, const void *second)
{
    const struct wait *a = first;
    const struct wait *b = second;
    return a->at.stack == b->at.stack && a->region == b->region && a->kind == b->kind;
}

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){
        .stacks =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .recent = g_ptr_array_new_with_free_func(wait_release),
        .slots = g_hash_table_new_full(NULL, NULL, NULL, slot_free),
        .totals = g_hash_table_new_full(hash_total, is_same_total, wait_release, NULL),
        .unfinished = g_ptr_array_new_with_free_func(wait_release),
        .warnings = g_ptr_array_new()};
}

void ledger_clear(struct ledger *ledger)
{
    g_ptr_array_unref(ledger->recent);
    g_hash_table_unref(ledger->slots);
    g_hash_table_unref(ledger->totals);
    g_ptr_array_unref(ledger->unfinished);
    g_ptr_array_unref(ledger->warnings);
    g_hash_table_unref(ledger->stacks);
}

GBytes *ledger_stack(struct ledger *ledger, const struct walk *walk)
{
    g_autoptr(GBytes) stack = g_bytes_new(walk->codes, walk->count * sizeof(pp_code));
    GBytes *known = g_hash_table_lookup(ledger->stacks, stack);
    if (known || !walk->count)
        return known;
    if (g_hash_table_size(ledger->stacks) == MAX_STACKS) {
        ledger_warn(ledger, "some waits have no stack, past the limit of 65,536 different ones");
        return NULL;
    }
    g_hash_table_add(ledger->stacks, g_bytes_ref(stack));
    return stack;
}

void ledger_add(struct ledger *ledger, struct wait *wait)
{
    g_ptr_array_add(ledger->recent, wait);
}

void ledger_count(struct ledger *ledger, const struct wait *wait, uint32_t region, bool inside,
                  unsigned weight)
{
    struct wait key = {
        .kind = wait->kind, .flags = PP_WAIT_TOTAL, .region = region, .at = wait->at};
    struct wait *total = g_hash_table_lookup(ledger->totals, &key);
    if (!total && g_hash_table_size(ledger->totals) < MAX_STACKS)
        g_hash_table_add(ledger->totals, total = g_rc_box_dup(sizeof(key), &key));
    if (!total)
        return;
    total->amount += inside ? wait->amount * weight : 0;
    total->in_intervals += wait->amount * weight;
}

void ledger_warn(struct ledger *ledger, const char *text)
{
    if (g_ptr_array_find(ledger->warnings, text, NULL))
        return;
    g_ptr_array_add(ledger->warnings, (void *)text);
    ledger->has_news = true;
}

bool ledger_is_crowded(const struct ledger *ledger)
{
    return ledger->recent->len >= CROWD;
}

/* Page faults rank as about the time that they take. */
static unsigned size_class(const struct wait *wait)
{
    enum { FAULT_BITS = 10 };
    return g_bit_storage((gulong)MIN(wait->amount, G_MAXUINT32)) +
           (wait->kind == PP_WAIT_FAULTS ? FAULT_BITS : 0);
}

/* Of the first `count`, only the `room` longest stay, near enough and in linear time. */
static void keep_longest(GPtrArray *waits, guint count, guint room)
{
    guint sizes[64] = {0};
    for (guint i = 0; i < count; i++)
        sizes[size_class(waits->pdata[i])]++;
    unsigned least = G_N_ELEMENTS(sizes) - 1;
    for (; least && sizes[least] <= room; least--)
        room -= sizes[least];
    guint kept = 0;
    for (guint i = 0; i < waits->len; i++) {
        struct wait *wait = waits->pdata[i];
        /* Of those that tie, the oldest go. */
        if (i < count &&
            (size_class(wait) < least || (size_class(wait) == least && sizes[least]-- > room)))
            continue;
        waits->pdata[i] = waits->pdata[kept];
        waits->pdata[kept++] = wait;
    }
    g_ptr_array_set_size(waits, (int)kept);
}

static void note_if_changed(const struct ledger *ledger, GArray *changed, struct span span)
{
    const struct slot *slot = g_hash_table_lookup(ledger->slots, GSIZE_TO_POINTER(span.offset));
    if ((slot ? slot->ended : 0) != span.ended)
        g_array_append_val(changed, span);
}

static GArray *changed_slots(const struct ledger *ledger, const struct live_view *view)
{
    GArray *changed = g_array_new(false, false, sizeof(struct span));
    for (guint i = 0; i < view->peaks->len; i++) {
        const struct pp_peak_record *peak = LIVE_RECORD(view, view->peaks, i);
        uint32_t sequence = PP_ACQUIRE(peak->section.sequence);
        struct span span = {g_array_index(view->peaks, size_t, i), (pid_t)PP_LOAD(peak->thread_id),
                            PP_LOAD(peak->began),
                            PP_LOAD(peak->kind) == PP_PEAK_EMPTY ? 0 : PP_ACQUIRE(peak->ended)};
        if (sequence % 2 == 0 && sequence == PP_LOAD(peak->section.sequence))
            note_if_changed(ledger, changed, span);
    }
    for (guint i = 0; i < view->rows->len; i++) {
        const struct pp_row_record *row = LIVE_RECORD(view, view->rows, i);
        for (size_t k = 0; k < PP_LONGEST_INTERVALS; k++) {
            const struct pp_interval *interval = &row->longest_intervals[k];
            uint64_t ns = PP_ACQUIRE(interval->ns);
            uint64_t ended = ns ? PP_ACQUIRE(interval->ended) : 0;
            if (ns == PP_LOAD(interval->ns))
                note_if_changed(ledger, changed,
                                (struct span){(size_t)((const char *)interval - view->bytes),
                                              row_thread(row), ended - ns, ended});
        }
    }
    return changed;
}

static int order_by_time(const void *first, const void *second)
{
    return ORDER((*(struct wait *const *)first)->seen, (*(struct wait *const *)second)->seen);
}

static GPtrArray *waits_within(const GPtrArray *in_order, const struct span *span)
{
    guint at;
    sorted_find(in_order, &(struct wait){.seen = span->began}, order_by_time, &at);
    GPtrArray *waits = NULL;
    for (; at < in_order->len; at++) {
        struct wait *wait = in_order->pdata[at];
        if (wait->seen > span->ended)
            break;
        if (span->tid && wait->tid != span->tid)
            continue;
        if (!waits)
            waits = g_ptr_array_new_with_free_func(wait_release);
        g_ptr_array_add(waits, g_rc_box_acquire(wait));
    }
    if (waits && waits->len > MAX_IN_SLOT)
        keep_longest(waits, waits->len, MAX_IN_SLOT);
    return waits;
}

/* They come in the order of their ends, which is nearly that. */
static void sort_by_time(GPtrArray *waits)
{
    for (guint i = 1; i < waits->len; i++) {
        struct wait *wait = waits->pdata[i];
        guint at = i;
        for (; at && ((struct wait *)waits->pdata[at - 1])->seen > wait->seen; at--)
            waits->pdata[at] = waits->pdata[at - 1];
        waits->pdata[at] = wait;
    }
}

void ledger_settle(struct ledger *ledger, const struct live_view *view,
                   void (*catch_up)(void *context), void *context)
{
    if (ledger->epoch != live_view_epoch(view))
        g_hash_table_remove_all(ledger->totals);
    ledger->epoch = live_view_epoch(view);
    g_autoptr(GArray) changed = changed_slots(ledger, view);
    catch_up(context);
    if (changed->len)
        sort_by_time(ledger->recent);
    for (guint i = 0; i < changed->len; i++) {
        const struct span *span = &g_array_index(changed, struct span, i);
        struct slot slot = {span->ended, span->ended ? waits_within(ledger->recent, span) : NULL};
        ledger->has_news |= slot.waits != NULL;
        g_hash_table_insert(ledger->slots, GSIZE_TO_POINTER(span->offset),
                            g_memdup2(&slot, sizeof(slot)));
    }
    if (ledger_is_crowded(ledger))
        keep_longest(ledger->recent, ledger->recent->len - ALWAYS_KEPT, ALWAYS_KEPT);
}

void ledger_note_open_iterations(struct ledger *ledger, const struct live_view *view)
{
    for (guint i = 0; i < view->rows->len; i++) {
        const struct pp_row_record *row = LIVE_RECORD(view, view->rows, i);
        struct wait *longest = NULL;
        if (!row_is_open(row))
            continue;
        FOR_EACH (struct wait, wait, ledger->recent)
            if (wait->tid == row_thread(row) && wait->seen >= row_open_since(row) &&
                wait->kind == PP_WAIT_BLOCKED && !(wait->flags & PP_WAIT_IN_PAUSE) &&
                (!longest || wait->amount > longest->amount))
                longest = wait;
        if (!longest)
            continue;
        struct wait *copy = g_rc_box_dup(sizeof(*copy), longest);
        copy->file = g_strdup(copy->file);
        copy->other_name = g_strdup(copy->other_name);
        copy->flags |= PP_WAIT_UNFINISHED;
        copy->region = row->region;
        g_ptr_array_add(ledger->unfinished, copy);
    }
}
