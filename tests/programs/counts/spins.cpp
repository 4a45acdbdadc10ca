// SPDX-License-Identifier: MIT
// Each kind of wait is a region. Odd iterations find it over, and even ones have to wait.
#include <atomic>
#include <peakprof.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <thread>
#include <unistd.h>

#define KEPT extern "C" __attribute__((noinline)) void
#define PAUSE() __builtin_ia32_pause()

static volatile int busy;
static volatile int stop;
static volatile int open_too = 1;
static volatile int sink;
static int word;
static std::atomic<bool> ready;
static std::atomic_flag flag = ATOMIC_FLAG_INIT;
static pthread_spinlock_t lock;
static sem_t asked, released;
static pthread_t waiter;
static bool signals;

KEPT reload()
{
    while (busy) {
    }
}
KEPT pausing()
{
    while (busy)
        PAUSE();
}
KEPT yielding()
{
    while (busy)
        sched_yield();
}
KEPT either()
{
    while (busy && !stop)
        PAUSE();
}
KEPT both()
{
    while (busy || !open_too) {
    }
}
KEPT leaving()
{
    while (busy)
        if (stop) {
            sink = 1;
            return;
        }
}
KEPT atomic_load()
{
    while (!ready.load(std::memory_order_acquire)) {
    }
}
KEPT atomic_yield()
{
    while (!ready)
        std::this_thread::yield();
}
KEPT test_and_set()
{
    while (flag.test_and_set(std::memory_order_acquire)) {
    }
}
KEPT exchange()
{
    while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE))
        PAUSE();
}
KEPT spin_lock()
{
    pthread_spin_lock(&lock);
}
KEPT try_lock()
{
    while (pthread_spin_trylock(&lock)) {
    }
}
KEPT swap()
{
    while (!__sync_bool_compare_and_swap(&word, 0, 1)) {
    }
}

KEPT set_then_test()
{
    while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE))
        while (__atomic_load_n(&word, __ATOMIC_RELAXED))
            PAUSE();
}

KEPT test_then_set()
{
    do
        while (__atomic_load_n(&word, __ATOMIC_RELAXED))
            PAUSE();
    while (__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE));
}

KEPT compare_exchange()
{
    int expected = 0;
    while (
        !__atomic_compare_exchange_n(&word, &expected, 1, true, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        expected = 0;
}

static void release()
{
    busy = 0;
    ready = true;
    flag.clear();
    __atomic_store_n(&word, 0, __ATOMIC_RELEASE);
    pthread_spin_unlock(&lock);
}

static void release_late()
{
    for (unsigned i = 0;; i++) {
        sem_wait(&asked);
        usleep(3000 + i % 3 * 1000);
        if (signals) {
            pthread_kill(waiter, SIGUSR1);
            usleep(3000);
        }
        release();
        sem_post(&released);
    }
}

static void measure(const char *name, void (*wait)())
{
    peakprof_region *region = peakprof_region_get(name);
    release();
    wait(); // binds what the shortest way calls
    for (int i = 0; i < 6; i++) {
        busy = word = 1;
        ready = false;
        flag.test_and_set();
        pthread_spin_trylock(&lock);
        if (i % 2)
            release();
        else
            sem_post(&asked);
        peakprof_region_begin(region);
        wait();
        peakprof_region_end(region);
        if (i % 2 == 0)
            sem_wait(&released);
    }
}

#define MEASURE(wait) measure(#wait, wait)

int main(int count, char **)
{
    signals = count > 1;
    signal(SIGUSR1, [](int) { sink = 2; });
    waiter = pthread_self();
    pthread_spin_init(&lock, 0);
    sem_init(&asked, 0, 0);
    sem_init(&released, 0, 0);
    std::thread(release_late).detach();
    // A wait that never ends must hold up no other thread.
    std::thread([] {
        while (open_too) {
        }
    }).detach();
    MEASURE(reload);
    MEASURE(pausing);
    MEASURE(yielding);
    MEASURE(either);
    MEASURE(both);
    MEASURE(leaving);
    MEASURE(atomic_load);
    MEASURE(atomic_yield);
    MEASURE(test_and_set);
    MEASURE(exchange);
    MEASURE(spin_lock);
    MEASURE(try_lock);
    MEASURE(swap);
    MEASURE(set_then_test);
    MEASURE(test_then_set);
    MEASURE(compare_exchange);
}
