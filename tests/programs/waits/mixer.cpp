/* SPDX-License-Identifier: MIT */
#include <atomic>
#include <chrono>
#include <mutex>
#include <peakprof.h>
#include <thread>

static std::mutex library;
static std::atomic<bool> held;

static void load_track()
{
    peakprof_thread_register("loader");
    std::lock_guard<std::mutex> guard(library);
    held = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(120)); /* hold */
}

int main()
{
    std::thread loader(load_track);
    while (!held)
        std::this_thread::yield();
    {
        PEAKPROF_SCOPE("step");
        std::lock_guard<std::mutex> guard(library); /* mutex */
    }
    loader.join();
}
