/* SPDX-License-Identifier: MIT */
#include "calls.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/memory.h"
#include "base/process.h"
#include "children.h"
#include "lib/startup.h"
#include "plan/call_tags.h"

PP_THREAD_LOCAL uintptr_t pp_hooks_busy;
PP_THREAD_LOCAL void *pp_passing_exception;
PP_THREAD_LOCAL uintptr_t pp_unwinders_resume;
uint64_t pp_exiting_process;

extern PP_HIDDEN const char own_start[] __asm__("__ehdr_start");
extern PP_HIDDEN const char own_end[] __asm__("_etext");

struct native_call {
    struct pp_call_state state;
    const uint64_t *words;
};

static uint64_t word_of(const struct pp_call_state *call, uint64_t word)
{
    return ((const struct native_call *)call)->words[word];
}

/* The kernel's copy is safe even from a thread that unmaps the page meanwhile. */
static bool read_memory(uint64_t address, void *into, size_t size)
{
    static bool is_refused;
    if (address < 4096)
        return false;
    if (!PP_LOAD(is_refused)) {
        ssize_t got =
            process_vm_readv((pid_t)pp_session.description.pid, &(struct iovec){into, size}, 1,
                             &(struct iovec){(void *)address, size}, 1, 0);
        if (got >= 0 || errno == EFAULT)
            return got == (ssize_t)size;
        PP_STORE(is_refused, true);
    }
    return pp_probe_read(&(struct pp_probe){0}, address, into, size);
}

/* The library may have dropped it, as it does in the child of a fork. */
static bool is_open(struct pp_thread *thread, const struct pp_open_call *call)
{
    PP_FOR_EACH_OPEN (open, &thread->recorder)
        if (open == call->iteration)
            return open->place == (uintptr_t)call->slot && open->region == call->region;
    return false;
}

/* Takes the top call off. Returns it, with its iteration as the top one; or NULL if it has none. */
static const struct pp_open_call *pop(struct pp_thread *thread)
{
    const struct pp_open_call *call = thread->calls->top--;
    if (!call->site || !is_open(thread, call))
        return NULL;
    pp_recorder_lift(&thread->recorder, call->iteration);
    return call;
}

static uintptr_t entry_of(const struct pp_site *site)
{
    return site->bias + site->function->address;
}

/* `words` is NULL unless it has returned. */
static void end_top(struct pp_thread *thread, const uint64_t *totals, const uint64_t *words)
{
    struct pp_recorder *recorder = &thread->recorder;
    const struct pp_open_call *call = pop(thread);
    if (!call)
        return;
    const struct pp_site *site = call->site;
    const struct pp_recipe *defaults = site->function->defaults;
    for (unsigned i = 0; i < PP_ARGUMENT_TAGS; i++)
        pp_tag_default(recorder, site->plan, &defaults[i], i, call->arguments[i]);
    if (words)
        pp_tag_default(recorder, site->plan, &defaults[PP_RESULT_TAG], PP_RESULT_TAG,
                       words[defaults[PP_RESULT_TAG].start]);
    uintptr_t caller = 0;
    if (words)
        caller = *call->slot;
    else
        pp_probe_read(&(struct pp_probe){0}, (uintptr_t)call->slot, &caller, sizeof(caller));
    /* The tags of the calls around it are not its own. */
    recorder->tags.hidden = call->iteration->tag_scope;
    thread->paths.callee = entry_of(site);
    pp_measure_end_at(thread, call->region,
                      (struct pp_call){pp_real_return(caller), (uintptr_t)call->slot},
                      (uintptr_t)call->slot, totals);
    thread->paths.callee = 0;
    recorder->tags.hidden = 0;
}

/* Ends the calls from the top down to `last`, which have all been left just now. */
static void end_down_to(struct pp_thread *thread, const struct pp_open_call *last,
                        const uint64_t *words, uint64_t ns)
{
    uint64_t totals[PP_MAX_METRICS] = {ns};
    bool is_read = ns && pp_quick_thread;
    for (struct pp_calls *calls = thread->calls; calls->top >= last; is_read = false) {
        if (!is_read)
            pp_measure_read(thread, totals, PP_CLOSING);
        end_top(thread, totals, words);
    }
}

/* These were left at some time unknown. */
static void drop_down_to(struct pp_thread *thread, const struct pp_open_call *last)
{
    while (thread->calls->top >= last)
        if (pop(thread))
            pp_recorder_drop(&thread->recorder, PP_CALL_ESCAPED);
}

static void end_at_slot(struct pp_thread *thread, const uintptr_t *slot, const uint64_t *words,
                        uint64_t ns)
{
    struct pp_calls *calls = thread->calls;
    struct pp_open_call *call = calls->top;
    while (call != calls->open && !(call->site && call->slot == slot))
        call--;
    if (call == calls->open)
        return;
    drop_down_to(thread, call + 1);
    while (call->is_tail)
        call--;
    end_down_to(thread, call, words, ns);
}

static void follow_jump(struct pp_thread *thread, uintptr_t from, uintptr_t to)
{
    struct pp_open_call *call = thread->calls->top;
    /* A jump within a fiber does not pass the place that switched to it. */
    while (call != thread->calls->open && (uintptr_t)call->slot < to &&
           (call->site || (uintptr_t)call->slot >= from))
        call--;
    end_down_to(thread, call + 1, NULL, 0);
}

/* A switch to one that the thread came from leaves all calls since; any other lies inside them. */
static void follow_switch(struct pp_thread *thread, const uintptr_t *slot,
                          const ucontext_t *context, bool comes_back)
{
    struct pp_calls *calls = thread->calls;
    uintptr_t to = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
    for (struct pp_open_call *call = calls->top; call != calls->open; call--) {
        if (!call->site && (uintptr_t)(call->slot + 1) == to) {
            end_down_to(thread, call, NULL, 0);
            return;
        }
    }
    if (!comes_back)
        follow_jump(thread, (uintptr_t)slot, to);
    else if (calls->top < &calls->open[PP_MOST_CALLS / 2])
        *++calls->top = (struct pp_open_call){.slot = slot, .region = UINT32_MAX};
}

/* glibc scrambles it with a secret of the process. */
static uintptr_t saved_stack_pointer(const uint64_t *jump_buffer)
{
    enum { STACK_POINTER = 6, ROTATION = 17 };
    uint64_t secret;
    __asm__("mov %%fs:0x30, %0" : "=r"(secret));
    uint64_t word = jump_buffer[STACK_POINTER];
    return (word >> ROTATION | word << (64 - ROTATION)) ^ secret;
}

/* These will not return to their thunk. */
static void drop_at_slot(struct pp_thread *thread, const uintptr_t *slot)
{
    while (thread->calls->top->slot == slot)
        if (pop(thread))
            pp_recorder_drop(&thread->recorder, PP_CALL_UNHOOKED);
}

static void follow_way_out(struct pp_thread *thread, enum pp_role role, const uint64_t *words)
{
    const uintptr_t *slot = &words[PP_WORD_STACK];
    if (role == PP_ROLE_LONGJMP)
        follow_jump(thread, (uintptr_t)slot, saved_stack_pointer((const void *)words[PP_WORD_RDI]));
    else if (role == PP_ROLE_THREAD_END)
        follow_jump(thread, 0, (uintptr_t)(slot + 1));
    else if (role == PP_ROLE_LOOKUP)
        drop_at_slot(thread, slot);
    else if (role == PP_ROLE_SETCONTEXT)
        follow_switch(thread, slot, (const void *)words[PP_WORD_RDI], false);
    else
        follow_switch(thread, slot, (const void *)words[PP_WORD_RSI], true);
}

/* Whether a walk from here comes to `outer`, or may. */
static bool walk_finds(struct pp_calls *calls, const struct pp_open_call *outer,
                       const uintptr_t *slot)
{
    static struct pp_frame frames[256];
    bool whole;
    bool found = false;
    bool crosses_signal = false;
    pp_host_lock();
    size_t count = pp_unwind_here(frames, PP_COUNT(frames), &whole);
    for (size_t i = 1; i < count && !found; i++) {
        found = frames[i].sp == (uintptr_t)(outer->slot + 1);
        crosses_signal |= frames[i].interrupted;
    }
    /* Generated code ends a walk early. */
    struct pp_object object;
    bool may =
        !found && outer->slot > slot &&
        (count == PP_COUNT(frames) || (count && !pp_object_at(frames[count - 1].pc, &object)));
    pp_host_unlock();
    uintptr_t word = 0;
    if (!(found || may) ||
        !pp_probe_read(&(struct pp_probe){0}, (uintptr_t)outer->slot, &word, sizeof(word)) ||
        !pp_is_thunk(word))
        return false;
    if (!crosses_signal) {
        calls->low = (uintptr_t)slot;
        calls->high = (uintptr_t)outer->slot;
    }
    return true;
}

static bool is_recursion(struct pp_thread *thread, uint32_t region, const uintptr_t *slot)
{
    struct pp_calls *calls = thread->calls;
    struct pp_open_call *outer = pp_calls_find(calls, region);
    if (!outer)
        return false;
    if (!is_open(thread, outer)) {
        drop_down_to(thread, outer);
        return false;
    }
    for (const struct pp_open_call *call = outer; call <= calls->top; call++)
        if (!call->site)
            return true;
    if (pp_call_lies_in(calls, outer, slot))
        return true;
    pp_measure_pause(thread);
    bool found = walk_finds(calls, outer, slot);
    pp_measure_resume(thread);
    if (!found)
        drop_down_to(thread, outer);
    return found;
}

static uintptr_t begin(struct pp_thread *thread, struct pp_site *site, const uint64_t *words)
{
    struct pp_calls *calls = thread->calls;
    const uintptr_t *slot = &words[PP_WORD_STACK];
    if (site->region == PP_NO_REGION || is_recursion(thread, site->region, slot))
        return 0;
    /* A tail call from a hooked function already has its way back. */
    bool is_tail = pp_is_thunk(*slot);
    uintptr_t thunk = is_tail ? 0 : pp_thunk_find(*slot);
    /* With the clock alone quick.c starts this iteration anew, which hides all but a fault. */
    bool pauses = (!site->is_plain || !(is_tail || thunk)) &&
                  (is_tail || !pp_quick_thread || pp_recorder_is_inside(&thread->recorder) ||
                   site->follows_pointers);
    if (pauses)
        pp_measure_pause(thread);
    if (!is_tail && !thunk)
        thunk = pp_thunk_add(*slot);
    if (!(is_tail || thunk) || !pp_calls_have_room(calls)) {
        pp_incident(PP_TOO_MANY_CALLS, pp_region_at(site->region));
        thunk = 0;
    } else {
        struct pp_open_call *call = pp_calls_push(calls, site, words);
        call->is_tail = is_tail && call[-1].site && call[-1].slot == slot;
        thread->paths.callee = entry_of(site);
        pp_measure_begin(thread, site->region,
                         (struct pp_call){pp_real_return(*slot), (uintptr_t)slot}, (uintptr_t)slot);
        thread->paths.callee = 0;
        call->iteration = thread->recorder.top;
        struct native_call state = {{word_of, read_memory, (uintptr_t)slot, site->bias}, words};
        if (!site->is_plain && is_open(thread, call))
            pp_tag_call(&thread->recorder, site->plan, site->function, &state.state);
    }
    if (pauses)
        pp_measure_resume(thread);
    return thunk;
}

static bool has_calls(struct pp_thread *thread)
{
    uint32_t id = thread->recorder.serial & ~PP_THREAD_UNNAMED;
    if (thread->calls && thread->calls->thread == id)
        return true;
    pp_host_lock();
    if (!thread->calls)
        thread->calls = pp_allocate(sizeof(*thread->calls));
    pp_host_unlock();
    if (!thread->calls) {
        pp_incident(PP_NO_MEMORY, NULL);
        return false;
    }
    /* Touched now, so that no iteration pays for a page. */
    __builtin_memset(thread->calls, 0, sizeof(*thread->calls));
    thread->calls->top = thread->calls->open;
    thread->calls->thread = id;
    return true;
}

static struct pp_thread *enter(void)
{
    struct pp_thread *thread = pp_library_mode() == PP_MODE_NATIVE ? pp_thread_enter() : NULL;
    if (thread && !has_calls(thread)) {
        pp_thread_leave(thread);
        return NULL;
    }
    return thread;
}

static bool is_on_signal_stack(void)
{
    stack_t stack = {0};
    long result = SYS_sigaltstack;
    /* The C library's way may be hooked. */
    __asm__ volatile("syscall" : "+a"(result) : "D"(0), "S"(&stack) : "rcx", "r11", "memory");
    return stack.ss_flags & SS_ONSTACK;
}

/* Whether it is peakprof that calls, or a signal handler that has interrupted peakprof. Calls
 * nothing that may be hooked. */
static bool is_inside_peakprof(const struct pp_site *site, const uintptr_t *slot)
{
    const struct pp_thread *thread = pp_this_thread;
    bool by_us = pp_host_holds_lock() || (!pp_is_thunk(*slot) && *slot >= (uintptr_t)own_start &&
                                          *slot < (uintptr_t)own_end);
    /* A handler that jumps out of our code leaves the mark behind. */
    if (!by_us && pp_hooks_busy && (uintptr_t)slot >= pp_hooks_busy && !is_on_signal_stack()) {
        pp_hooks_busy = 0;
        pp_passing_exception = NULL;
    }
    bool is_entered = thread && thread->state > PP_THREAD_IDLE;
    if (by_us || (site->plan->is_libc && is_entered && (uintptr_t)slot < thread->state))
        return true;
    if (pp_hooks_busy && !site->plan->is_libc && PP_LOAD(pp_mode) == PP_MODE_NATIVE)
        pp_incident(PP_REENTERED, pp_region_at(site->region));
    return pp_hooks_busy;
}

static void name(struct pp_thread *thread, struct pp_site *site)
{
    pp_measure_pause(thread);
    PP_STORE(site->region, pp_region_index(pp_plan_at(site->plan, site->function->region)));
    PP_PUBLISH(site->is_named, true);
    pp_measure_resume(thread);
}

static void set_busy(uintptr_t slot)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    pp_hooks_busy = slot;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static PP_NOINLINE uintptr_t begin_while_busy(struct pp_site *site, uint64_t *words)
{
    enum pp_role role = site->function->role;
    int saved = errno;
    struct pp_thread *thread = enter();
    uintptr_t thunk = 0;
    if (thread) {
        if (role == PP_ROLE_REGION && !PP_ACQUIRE(site->is_named))
            name(thread, site);
        if (role == PP_ROLE_REGION)
            thunk = begin(thread, site, words);
        else
            follow_way_out(thread, role, words);
        pp_thread_leave(thread);
    }
    errno = saved;
    return thunk;
}

static bool has_open_calls(void)
{
    const struct pp_calls *calls = pp_this_thread ? pp_this_thread->calls : NULL;
    return calls && calls->top != calls->open;
}

uintptr_t pp_call_begin(uint64_t *words, uint64_t site_address)
{
    struct pp_site *site = (void *)site_address;
    enum pp_role role = site->function->role;
    if (role == PP_ROLE_EXEC) {
        int saved = errno;
        pp_children_note_exec((const char *)words[PP_WORD_RDI], (const void *)words[PP_WORD_RDX]);
        errno = saved;
        return 0;
    }
    if (role == PP_ROLE_EXIT) {
        /* The child of a vfork shares the mark. */
        if (__sync_bool_compare_and_swap(&pp_exiting_process, pp_pid(), 0)) {
            set_busy(UINTPTR_MAX);
            pp_library_finish();
        }
        return 0;
    }
    if (role == PP_ROLE_LOOKUP) {
        /* After a tail call from a hooked function, it would take us for its caller. */
        if (!pp_is_thunk(words[PP_WORD_STACK]))
            return 0;
        words[PP_WORD_STACK] = pp_real_return(words[PP_WORD_STACK]);
    }
    if ((role != PP_ROLE_REGION && role != PP_ROLE_SWAPCONTEXT && !has_open_calls()) ||
        is_inside_peakprof(site, &words[PP_WORD_STACK]))
        return 0;
    set_busy((uintptr_t)&words[PP_WORD_STACK]);
    uintptr_t thunk = begin_while_busy(site, words);
    set_busy(0);
    return thunk;
}

static PP_NOINLINE void end_while_busy(const uintptr_t *slot, const uint64_t *words, uint64_t ns)
{
    int saved = errno;
    struct pp_thread *thread = has_open_calls() ? enter() : NULL;
    if (thread) {
        end_at_slot(thread, slot ? slot : thread->calls->top->slot, words, ns);
        pp_thread_leave(thread);
    }
    errno = saved;
}

uintptr_t pp_call_end(uint64_t *words, uint64_t ns)
{
    const uintptr_t *slot = &words[PP_WORD_STACK];
    void *exception = pp_passing_exception;
    set_busy((uintptr_t)slot);
    pp_passing_exception = NULL;
    end_while_busy(slot, exception ? NULL : words, ns);
    set_busy(0);
    if (!exception)
        return 0;
    words[PP_WORD_RDI] = (uintptr_t)exception;
    return pp_unwinders_resume;
}

void pp_call_unwound(void)
{
    if (pp_hooks_busy)
        return;
    set_busy(PP_THIS_SP());
    end_while_busy(NULL, NULL, 0);
    set_busy(0);
}
