/* SPDX-License-Identifier: MIT */
/* Two versions of one program. In the second, every line has moved to another file, one function is
 * inlined, another is renamed, and one loop has grown. */
#include <peakprof.h>

#define NAMED __attribute__((noinline))

#ifdef SECOND
#define WRAPPER static inline __attribute__((always_inline))
#define prepare prepare_again
#define GROWN 1300
#line 500 "elsewhere.c"
#else
#define WRAPPER NAMED static
#define GROWN 1000
#endif

static volatile int sink;

// clang-format off
NAMED static void allocate(void)
{
    for (int i = 0; i < 9000; i++) sink = i;
}

NAMED static void prepare(void)
{
    for (int i = 0; i < 3000; i++) sink = -i;
}

WRAPPER void expand(void)
{
    allocate();
    sink = 0;
}

NAMED static void draw(void)
{
    for (int i = 0; i < 5000; i++) sink = i + 1;
#ifdef SECOND
    sink = 2;
#endif
    for (int i = 0; i < GROWN; i++) sink = i + 2; // grown
    for (int i = 0; i < 1000; i++) sink = i + 3;
}
// clang-format on

int main(void)
{
    peakprof_region *frame = peakprof_region_get("frame");
    for (int i = 0; i < 30; i++) {
        peakprof_region_begin(frame);
        prepare();
        if (i == 7)
            expand();
        draw();
        peakprof_region_end(frame);
    }
    return 0;
}
