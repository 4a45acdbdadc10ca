// SPDX-License-Identifier: MIT
// A frame hands TASKS tasks to other threads in the way that the first argument names. In frame 7,
// each task runs EXTRA more passes of two instructions. "noisy" adds a thread that is always busy.
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <future>
#include <latch>
#include <mutex>
#include <peakprof.h>
#include <poll.h>
#include <semaphore.h>
#include <semaphore>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>
#include <utility>

#ifndef EXTRA
#define EXTRA 300000
#endif
enum { FRAMES = 12, TASKS = 3, USUAL = 20000 };

static volatile long passes;
static std::mutex shared_with_noise;

extern "C" __attribute__((noinline)) void task()
{
    long left = passes;
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left)); // the task's line
}

static void all_tasks()
{
    for (int i = 0; i < TASKS; i++)
        task();
}

template <class Body> static void frames(Body body)
{
    peakprof_region *region = peakprof_region_get("frame");
    for (int i = 0; i < FRAMES; i++) {
        passes = i == 7 ? USUAL + EXTRA : USUAL;
        peakprof_region_begin(region);
        body();
        peakprof_region_end(region);
    }
}

template <class Step> static void forever(Step step)
{
    std::thread([step] {
        for (;;)
            step();
    }).detach();
}

class channel
{
    sem_t count;

  public:
    channel() noexcept : count()
    {
        sem_init(&count, 0, 0);
    }
    void send()
    {
        sem_post(&count);
    }
    void receive()
    {
        sem_wait(&count);
    }
};
static channel go, done, onward;

static void semaphore()
{
    forever([] { go.receive(), all_tasks(), done.send(); });
    frames([] { go.send(), done.receive(); });
}

// What it does after its answer is no part of the frame.
static void with_tail()
{
    forever([] { go.receive(), all_tasks(), done.send(), all_tasks(); });
    frames([] { go.send(), done.receive(); });
}

static void chain()
{
    forever([] { go.receive(), task(), onward.send(); });
    forever([] { onward.receive(), task(), task(), done.send(); });
    frames([] { go.send(), done.receive(); });
}

static void two_phases()
{
    forever([] { go.receive(), task(), done.send(), go.receive(), task(), task(), done.send(); });
    frames([] { go.send(), done.receive(), go.send(), done.receive(); });
}

static std::mutex guard;
/* Never destroyed, as workers wait on them at exit. */
/* NOLINTBEGIN(cert-err58-cpp) */
static std::condition_variable &has_work = *new std::condition_variable;
static std::condition_variable &is_idle = *new std::condition_variable;
/* NOLINTEND(cert-err58-cpp) */
static int queued, unfinished;

static void pool()
{
    for (int i = 0; i < TASKS + 1; i++)
        forever([] {
            std::unique_lock<std::mutex> lock(guard);
            has_work.wait(lock, [] { return queued > 0; });
            queued--;
            lock.unlock();
            task();
            lock.lock();
            if (--unfinished == 0)
                is_idle.notify_one();
        });
    frames([] {
        std::unique_lock<std::mutex> lock(guard);
        queued = unfinished = TASKS;
        has_work.notify_all();
        is_idle.wait(lock, [] { return unfinished == 0; });
    });
}

static void one_by_one()
{
    static std::atomic<int> left;
    for (int i = 0; i < TASKS + 2; i++)
        forever([] {
            go.receive();
            task();
            if (--left == 0)
                done.send();
        });
    frames([] {
        left = TASKS;
        for (int i = 0; i < TASKS; i++)
            go.send();
        done.receive();
    });
}

static void join()
{
    frames([] {
        std::thread first(task);
        std::thread second([] { task(), task(); });
        second.join();
        first.join();
    });
}

static void future()
{
    frames([] { std::async(std::launch::async, all_tasks).get(); });
}

static void openmp()
{
    frames([] {
#pragma omp parallel for num_threads(TASKS)
        for (int i = 0; i < TASKS; i++)
            task();
    });
}

static void spinning()
{
    static std::atomic<int> turn;
    forever([] {
        while (turn != 1) {
        }
        all_tasks();
        turn = 0;
    });
    frames([] {
        turn = 1;
        while (turn != 0) {
        }
    });
}

// These two try a few times before they sleep.
static void standard_semaphore()
{
    static std::binary_semaphore answer(0);
    forever([] { go.receive(), all_tasks(), answer.release(); });
    frames([] { go.send(), answer.acquire(); });
}

static void standard_latch()
{
    static std::latch *answer;
    forever([] { go.receive(), all_tasks(), answer->count_down(); });
    frames([] {
        std::latch latch(1);
        answer = &latch;
        go.send(), latch.wait();
        answer = nullptr;
    });
}

static void signalled()
{
    static pthread_t leader = pthread_self();
    signal(SIGUSR1, [](int) {});
    forever([] { go.receive(), all_tasks(), pthread_kill(leader, SIGUSR1), done.send(); });
    frames([] { go.send(), done.receive(); });
}

static void through(const int there[2], const int back[2])
{
    auto send = [](int fd) { eventfd_write(fd, 1); };
    auto receive = [](int fd) {
        eventfd_t value = 0;
        eventfd_read(fd, &value);
    };
    forever([=] { receive(there[0]), all_tasks(), send(back[1]); });
    frames([=] {
        send(there[1]);
        pollfd answer = {back[0], POLLIN, 0};
        poll(&answer, 1, -1);
        receive(back[0]);
    });
}

static void descriptors()
{
    static int there[2], back[2];
    back[0] = back[1] = eventfd(0, 0);
    if (pipe(there) == 0)
        through(there, back);
}

static void sockets()
{
    static int there[2], back[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, there) + socketpair(AF_UNIX, SOCK_STREAM, 0, back) == 0)
        through(there, back);
}

static void not_awaited()
{
    forever([] { go.receive(), all_tasks(); });
    frames([] { go.send(); });
}

// Each frame takes the answer to the task that the one before started.
template <class Start, class Take> static void pipeline(Start start, Take take)
{
    bool is_first = true;
    frames([&] {
        if (!std::exchange(is_first, false))
            take();
        start();
    });
    take();
}

static void pipeline_semaphore()
{
    forever([] { go.receive(), task(), onward.send(); });
    forever([] { onward.receive(), task(), done.send(); });
    pipeline([] { go.send(); }, [] { done.receive(); });
}

static void pipeline_through(const int back[2])
{
    eventfd_t value = 0;
    forever([=] { go.receive(), all_tasks(), eventfd_write(back[1], 1); });
    pipeline([] { go.send(); }, [&] { eventfd_read(back[0], &value); });
}

static void pipeline_pipe()
{
    static int back[2];
    if (pipe(back) == 0)
        pipeline_through(back);
}

static void pipeline_event()
{
    static int back[2];
    back[0] = back[1] = eventfd(0, 0);
    pipeline_through(back);
}

static void pipeline_join()
{
    std::thread worker;
    pipeline([&] { worker = std::thread(all_tasks); }, [&] { worker.join(); });
}

// One semaphore counts its queue's free room, and one is the queue's lock.
static void logger()
{
    static channel room, lock;
    for (int i = 0; i < 4; i++)
        room.send();
    lock.send();
    forever([] { go.receive(), lock.receive(), all_tasks(), lock.send(), room.send(); });
    frames([] { room.receive(), lock.receive(), lock.send(), go.send(); });
}

static void polling()
{
    static std::atomic<int> turn;
    forever([] {
        if (turn == 1)
            usleep(3000), all_tasks(), turn = 0;
        usleep(200);
    });
    frames([] {
        for (turn = 1; turn;)
            usleep(200);
    });
}

static void polling_worker()
{
    static std::atomic<bool> asked;
    forever([] {
        usleep(2000);
        if (asked.exchange(false))
            all_tasks(), done.send();
    });
    frames([] { asked = true, done.receive(); });
}

// As in LLVM's OpenMP, neither loop is a spin-wait, and the frame mostly finds the work done.
static void pausing_worker()
{
    static std::atomic<int> turn;
    static volatile long looks;
    forever([] {
        for (; turn != 1; sched_yield())
            looks = looks + 1;
        all_tasks();
        turn = 0;
    });
    while (looks < 10)
        usleep(1000);
    frames([] {
        for (turn = 1; turn;)
            usleep(20000);
    });
}

// The answer ends a spin-wait, and the frame then waits for a lock.
static void doubted_twice()
{
    static std::atomic<bool> has_lock;
    forever([] {
        go.receive();
        std::lock_guard<std::mutex> lock(guard);
        has_lock = true;
        for (int i = 0; i < 9; i++)
            all_tasks();
    });
    frames([] {
        has_lock = false;
        for (go.send(); !has_lock;) {
        }
        std::lock_guard<std::mutex> lock(guard);
    });
}

static void only_a_lock()
{
    frames([] {
        for (int i = 0; i < 40; i++) {
            std::lock_guard<std::mutex> lock(shared_with_noise);
            for (volatile int k = 0; k < 9000; k = k + 1) {
            }
        }
    });
}

static void forking()
{
    forever([] { go.receive(), all_tasks(), done.send(); });
    frames([] {
        go.send();
        if (fork() == 0)
            _exit(0);
        done.receive();
    });
}

static void in_job(bool worker_enters)
{
    static peakprof_job job;
    forever([=] {
        go.receive();
        if (worker_enters)
            peakprof_job_enter(job);
        all_tasks();
        if (worker_enters)
            peakprof_job_leave(job);
        done.send();
    });
    for (int i = 0; i < FRAMES; i++) {
        passes = i == 7 ? USUAL + EXTRA : USUAL;
        job = peakprof_job_begin(peakprof_region_get("frame"));
        go.send(), done.receive();
        peakprof_job_end(job);
    }
}

static void job()
{
    in_job(false);
}

static void shared_job()
{
    in_job(true);
}

static void noise()
{
    std::lock_guard<std::mutex> lock(shared_with_noise);
    for (volatile int i = 0; i < 30000; i = i + 1) {
    }
}

#define WAY(name)                                                                                  \
    if (strcmp(arguments[1], #name) == 0)                                                          \
    name()

int main(int count, char **arguments)
{
    if (count > 2)
        forever([] { noise(), sched_yield(); });
    WAY(semaphore);
    WAY(with_tail);
    WAY(chain);
    WAY(two_phases);
    WAY(pool);
    WAY(one_by_one);
    WAY(join);
    WAY(future);
    WAY(openmp);
    WAY(spinning);
    WAY(standard_semaphore);
    WAY(standard_latch);
    WAY(signalled);
    WAY(descriptors);
    WAY(sockets);
    WAY(not_awaited);
    WAY(pipeline_semaphore);
    WAY(pipeline_pipe);
    WAY(pipeline_event);
    WAY(pipeline_join);
    WAY(logger);
    WAY(polling);
    WAY(polling_worker);
    WAY(pausing_worker);
    WAY(doubted_twice);
    WAY(only_a_lock);
    WAY(forking);
    WAY(job);
    WAY(shared_job);
}
