/* SPDX-License-Identifier: MIT */
/* A start-up and a clean-up with larger spikes than the main loop's. Two functions have the symbols
 * that Rust and gfortran would give them. */
#include <stdlib.h>

#define APART __attribute__((noinline))

static volatile long sink;

APART void in_rust(long turns) __asm__("_ZN5synth3dsp6render17h0123456789abcdefE");
APART void in_fortran(long turns) __asm__("__solver_MOD_relax");

static inline __attribute__((always_inline)) void spin(long turns)
{
    for (long i = 0; i < turns; i++)
        sink += i;
}

void in_fortran(long turns)
{
    spin(turns);
}

void in_rust(long turns)
{
    in_fortran(turns);
    sink++;
}

APART void callback(int block)
{
    in_rust(block == 30 ? 5000 : 200);
    sink++;
}

APART void *load(int item)
{
    spin(item == 3 ? 90000 : 2);
    return malloc(10);
}

APART void unload(void *memory, int item)
{
    free(memory);
    spin(item == 5 ? 70000 : 3);
}

int main(void)
{
    void *items[10];
    for (int i = 0; i < 10; i++)
        items[i] = load(i);
    for (int i = 0; i < 100; i++)
        callback(i);
    for (int i = 0; i < 10; i++)
        unload(items[i], i);
    return 0;
}
