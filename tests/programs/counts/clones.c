/* SPDX-License-Identifier: MIT */
/* Functions that a compiler copies, splits and inlines. Labels stand in for its suffixes. */
static volatile int sink;

#define KEPT __attribute__((noinline, used))

KEPT static void body(void) __asm__("mix._omp_fn.0");
KEPT static void copy(void) __asm__("mix.constprop.0");
KEPT static void rest(void) __asm__("mix.part.0");
KEPT static void lone_rest(void) __asm__("split.part.0");

static void body(void)
{
    sink += 1;
}

static void copy(void)
{
    sink += 2;
}

static void rest(void)
{
    sink += 3;
}

static void lone_rest(void)
{
    sink += 4;
}

KEPT static void mix(void)
{
    rest();
    sink += 5;
}

__attribute__((always_inline)) static inline void both_ways(void)
{
    sink += 6;
}

static void (*volatile pointer)(void) = both_ways;

int main(void)
{
    for (int i = 0; i < 10; i++) {
        mix();
        body();
        body();
        body();
        copy();
        lone_rest();
        both_ways();
        pointer();
    }
    return 0;
}
