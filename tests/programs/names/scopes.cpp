/* SPDX-License-Identifier: MIT */
/* Inlined functions to which gcc gives no linkage name. */
#include <peakprof.h>

#define INLINE __attribute__((always_inline))

static volatile int sink;

namespace game
{
namespace
{
struct Spawner {
    INLINE Spawner()
    {
        PEAKPROF_BEGIN("step");
        PEAKPROF_END("step");
        sink = 1;
    }
};
} // namespace

static inline INLINE void spawn()
{
    auto one = []() INLINE { Spawner(); };
    one();
}
} // namespace game

int main()
{
    game::spawn();
}
