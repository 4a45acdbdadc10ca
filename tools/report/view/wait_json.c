/* SPDX-License-Identifier: MIT */
#include "wait_json.h"

#include "tools/report/analysis/wait_places.h"

static void put_trail(json_object *object, const struct trail *trail)
{
    const struct stack *stack = trail_frames(trail);
    bool is_own = false;
    size_t own = trail_own_frame(trail, &is_own);
    put(object, "stack", json_of_stack(stack));
    if (is_own)
        put(object, "line", json_of_frame(&stack->frames[own]));
}

json_object *json_of_wait(const struct peak_wait *wait)
{
    json_object *object = json_object_new_object();
    put_count(object, "ns", wait->amount);
    if (wait->flags & PP_WAIT_ESTIMATED)
        put_flag(object, "estimated", true);
    put_count(object, "usual_ns", wait->usual);
    put_text(object, "syscall", wait->syscall);
    put_text(object, "file", wait->file);
    put_text(object, "for",
             wait->flags & PP_WAIT_FOR_MUTEX    ? "mutex"
             : wait->flags & PP_WAIT_FOR_THREAD ? "thread"
                                                : NULL);
    put_trail(object, wait->trail);
    if (!wait->other_thread[0])
        return object;
    json_object *holder = put_object(object, "holder");
    put_text(holder, "thread", wait->other_thread);
    put_text(holder, "syscall", wait->other_syscall);
    put_trail(holder, wait->other_trail);
    return object;
}

void put_waits(json_object *object, const struct capture *capture, const struct peak *peak)
{
    if (!capture->watched)
        return;
    json_object *waits = put_array(object, "waits");
    for (guint i = 0; i < waits_count(peak->waits); i++)
        if (waits_at(peak->waits, i)->kind == PP_WAIT_BLOCKED)
            json_object_array_add(waits, json_of_wait(waits_at(peak->waits, i)));
    if (peak->has_evidence)
        put_count(object, "unexplained_ns", peak_unexplained_ns(peak));
    if (peak_kernel_ns(peak))
        put_count(object, "kernel_ns", peak_kernel_ns(peak));
    g_autoptr(GArray) rivals = peak_rivals(peak);
    json_object *list = put_array(object, "rivals");
    for (guint i = 0; i < rivals->len; i++) {
        const struct wait_place *rival = &g_array_index(rivals, struct wait_place, i);
        json_object *entry = append_object(list);
        put_count(entry, "ns", rival->amount);
        put_text(entry, "thread", rival->longest->other_thread);
    }
    g_autoptr(GArray) sites = peak_wait_places(peak, PP_WAIT_FAULTS);
    list = put_array(object, "fault_sites");
    for (guint i = 0; i < sites->len; i++) {
        const struct wait_place *site = &g_array_index(sites, struct wait_place, i);
        json_object *entry = append_object(list);
        put_count(entry, "count", site->amount);
        put_trail(entry, site->longest->trail);
    }
}
