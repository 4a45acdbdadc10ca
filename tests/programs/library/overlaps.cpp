/* SPDX-License-Identifier: MIT */
/* Plain iterations that overlap, some that only look so, and the C++ handle of a job. */
#include <coroutine>
#include <ucontext.h>
#include <utility>
#include <vector>

#include "common.h"

struct task {
    struct promise_type {
        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_never initial_suspend()
        {
            return {};
        }
        static std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

static task scoped(const char *name)
{
    PEAKPROF_SCOPE(name);
    co_await std::suspend_always{};
}

static void cross(const char *first, const char *second)
{
    task a = scoped(first);
    task b = scoped(second);
    a.handle.resume();
    b.handle.resume();
    iterate("step", 1);
}

static void scopes()
{
    cross("step", "step");
}

static void scopes_of_two_regions()
{
    cross("other", "step");
}

static void scopes_in_reverse()
{
    task a = scoped("step");
    task b = scoped("step");
    b.handle.resume();
    a.handle.resume();
    iterate("step", 1);
}

static NAMED void on_request()
{
    PEAKPROF_BEGIN("step");
}

static NAMED void on_reply()
{
    volatile char buffer[200];
    buffer[0] = 0;
    PEAKPROF_END("step");
    CHECK(buffer[0] == 0);
}

static void callbacks()
{
    on_request();
    on_request();
    on_reply();
    on_request();
    on_reply();
    on_reply();
    on_request();
    on_reply();
}

static void *reply(void *unused)
{
    on_reply();
    return unused;
}

/* The second reply belongs to no request, and must not close the first. */
static void moved()
{
    on_request();
    join(spawn(reply, 0));
    on_request();
    on_reply();
    on_reply();
}

static ucontext_t home, fibers[2];

static void fiber(int index)
{
    PEAKPROF_BEGIN("step");
    swapcontext(&fibers[index], &home);
    PEAKPROF_END("step");
}

static void switch_fibers(int first)
{
    static char stacks[2][1 << 17];
    for (int i = 0; i < 2; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack.ss_sp = stacks[i];
        fibers[i].uc_stack.ss_size = sizeof(stacks[i]);
        fibers[i].uc_link = &home;
        makecontext(&fibers[i], reinterpret_cast<void (*)()>(fiber), 1, i);
    }
    for (int turn = first; turn < first + 4; turn++)
        swapcontext(&home, &fibers[turn % 2]);
    iterate("step", 1);
}

static void fibers_upwards()
{
    switch_fibers(0);
}

static void fibers_downwards()
{
    switch_fibers(1);
}

static NAMED void recurse_through_helpers(int depth)
{
    on_request();
    if (depth)
        recurse_through_helpers(depth - 1);
    on_reply();
    KEEP_FRAME();
}

static void recurse_in_scopes(int depth)
{
    PEAKPROF_SCOPE("step");
    if (depth)
        recurse_in_scopes(depth - 1);
}

static NAMED void throw_in_scope(bool fails)
{
    PEAKPROF_SCOPE("step");
    if (__builtin_expect(fails, false))
        throw std::bad_alloc();
}

static void innocent()
{
    try {
        throw_in_scope(arguments[1] != nullptr);
    } catch (const std::bad_alloc &) {
        throw_in_scope(false);
    }
    recurse_through_helpers(9);
    recurse_in_scopes(9);
    for (int i = 0; i < 10; i++)
        PEAKPROF_BEGIN("step");
    for (int i = 0; i < 10; i++)
        PEAKPROF_END("step");
}

static void handles()
{
    std::vector<peakprof::job> jobs;
    for (int i = 1; i <= 5; i++) {
        peakprof::job job("step");
        spend(i);
        job.leave();
        jobs.push_back(std::move(job));
    }
    for (const peakprof::job &job : jobs) {
        peakprof::job::visit inside(job);
        spend(100);
    }
    jobs[0].cancel();
    CHECK(jobs[1].end() == 102 && jobs[1].end() == 0);
    jobs[2] = std::move(jobs[3]);
    peakprof_job_end(jobs[4].release());
}

RUN_SCENARIOS(SCENARIO(scopes), SCENARIO(scopes_of_two_regions), SCENARIO(scopes_in_reverse),
              SCENARIO(callbacks), SCENARIO(moved), SCENARIO(fibers_upwards),
              SCENARIO(fibers_downwards), SCENARIO(innocent), SCENARIO(handles))
