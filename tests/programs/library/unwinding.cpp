/* SPDX-License-Identifier: MIT */
// A C++ library that unwinds in every way, and counts the destructors that run.
#include <pthread.h>
#include <stdexcept>

extern "C" void measure(void);

namespace
{
int destroyed;

struct Guard {
    ~Guard()
    {
        measure();
        destroyed++;
    }
};

void *leave(void *by_cancel)
{
    Guard guard;
    measure();
    if (!by_cancel)
        pthread_exit(nullptr);
    pthread_cancel(pthread_self());
    pthread_testcancel();
    return nullptr;
}
} // namespace

extern "C" int unwind_three_ways(void)
{
    try {
        Guard guard;
        measure();
        throw std::runtime_error("thrown");
    } catch (const std::runtime_error &) {
    }
    for (void *by_cancel : {static_cast<void *>(nullptr), static_cast<void *>(&destroyed)}) {
        pthread_t thread;
        pthread_create(&thread, nullptr, leave, by_cancel);
        pthread_join(thread, nullptr);
    }
    return destroyed;
}
