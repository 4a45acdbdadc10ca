/* SPDX-License-Identifier: MIT */
#include "gathered.h"

static void add_values(struct pp_gathered *into, const uint64_t *values)
{
    for (uint32_t i = 0; i < pp_session.metric_count; i++)
        into->values[i] = PP_MAX(into->values[i], values[i]) == PP_NO_VALUE
                              ? PP_NO_VALUE
                              : into->values[i] + values[i];
}

static void keep_if_long(struct pp_visits *visits, const struct pp_visit *visit)
{
    struct pp_visit *shortest = visits->longest;
    for (struct pp_visit *each = shortest; each < visits->longest + PP_KEPT_VISITS; each++)
        if (each->ended - each->began < shortest->ended - shortest->began)
            shortest = each;
    if (visit->ended - visit->began > shortest->ended - shortest->began)
        *shortest = *visit;
}

static void add_tags(struct pp_gathered *into, const uint8_t *bytes, uint32_t size,
                     const struct pp_region *region)
{
    uint8_t all[PP_PEAK_TAG_BYTES];
    uint32_t used = pp_blob_read(&into->tags, all);
    used = pp_tags_merge(all, used, sizeof(all), bytes, size, PP_TAG_DROPPED, region);
    if (!pp_blob_write(&into->tags, all, used))
        pp_incident(PP_JOB_DETAIL_DROPPED, region);
}

void pp_gathered_list_parts(const struct pp_gathered *gathered, struct pp_part_list *list)
{
    list->count = pp_blob_read(&gathered->parts, list->parts) / sizeof(*list->parts);
    list->omitted = gathered->omitted_parts;
}

static void store_parts(struct pp_gathered *into, const struct pp_part_list *list,
                        const struct pp_region *region)
{
    into->omitted_parts = list->omitted;
    if (!pp_blob_write(&into->parts, list->parts, list->count * sizeof(*list->parts)))
        pp_incident(PP_JOB_DETAIL_DROPPED, region);
}

void pp_gather_visit(struct pp_gathered *into, struct pp_recorder *recorder,
                     const struct pp_iteration *visit, const uint64_t *values, uint64_t now)
{
    const struct pp_region *region = visit->row->region;
    add_values(into, values);
    into->visits.count++;
    if (pp_session.ns_metric >= 0 && now > visit->began)
        keep_if_long(&into->visits,
                     &(struct pp_visit){.began = visit->began,
                                        .ended = now,
                                        .thread_id = recorder->serial & ~PP_THREAD_UNNAMED});
    /* What is in force around its begin is a job's setting; around a later visit, it is chance. */
    uint32_t from = visit->is_first_visit ? 0 : visit->tag_scope + visit->brought_tags;
    uint32_t to = visit == recorder->top ? recorder->tags.used : visit->inner->tag_scope;
    if (from < to)
        add_tags(into, recorder->tags.bytes + from, to - from, region);
    if (!visit->parts)
        return;
    pp_gathered_list_parts(into, &recorder->listed_parts);
    for (const struct pp_part_node *node = visit->parts; node; node = node->next)
        pp_part_list_add(&recorder->listed_parts, &node->part);
    store_parts(into, &recorder->listed_parts, region);
}

void pp_gather_note(struct pp_gathered *into, struct pp_recorder *recorder,
                    const struct pp_gathered *note, const struct pp_region *region)
{
    add_values(into, note->values);
    into->visits.count += note->visits.count;
    for (size_t i = 0; i < PP_KEPT_VISITS; i++)
        keep_if_long(&into->visits, &note->visits.longest[i]);
    uint8_t tags[PP_PEAK_TAG_BYTES];
    add_tags(into, tags, pp_blob_read(&note->tags, tags), region);
    pp_gathered_list_parts(into, &recorder->listed_parts);
    recorder->listed_parts.omitted += note->omitted_parts;
    struct pp_blob_reader reader = {note->parts.first, 0};
    for (size_t at = 0; at < note->parts.size; at += sizeof(struct pp_part)) {
        struct pp_part part;
        pp_blob_take(&reader, &part, sizeof(part));
        pp_part_list_add(&recorder->listed_parts, &part);
    }
    store_parts(into, &recorder->listed_parts, region);
}

uint32_t pp_gathered_push_tags(const struct pp_gathered *gathered, struct pp_tags *tags,
                               const struct pp_region *region)
{
    if (gathered->tags.size > sizeof(tags->bytes) - tags->used) {
        pp_incident(PP_OPEN_TAG_DROPPED, region);
        return 0;
    }
    uint32_t size = pp_blob_read(&gathered->tags, tags->bytes + tags->used);
    PP_PUBLISH(tags->used, tags->used + size);
    return size;
}

void pp_gathered_clear(struct pp_gathered *gathered)
{
    pp_blob_free(&gathered->tags);
    pp_blob_free(&gathered->parts);
    pp_blob_free(&gathered->samples);
    *gathered = (struct pp_gathered){0};
}
