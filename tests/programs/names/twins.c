/* SPDX-License-Identifier: MIT */
/* Two functions with equal code, one with an alias, and one that starts with inlined code. */
static volatile int sink;

__attribute__((noinline)) void pack(int turns)
{
    while (turns--)
        sink = sink + 1;
}

__attribute__((noinline)) void unpack(int turns)
{
    while (turns--)
        sink = sink + 1;
}

static inline __attribute__((always_inline)) int peek(const volatile int *value)
{
    return *value * 5;
}

__attribute__((noinline)) int update(const volatile int *value)
{
    return peek(value) + 2;
}

#ifndef __cplusplus
int refresh(const volatile int *value) __attribute__((alias("update")));
#endif

int main(void)
{
    void (*volatile calls[])(int) = {pack, unpack, unpack};
    int (*volatile call)(const volatile int *) = update;
    for (int i = 0; i < 3; i++)
        calls[i](10);
    sink = call(&sink);
    return 0;
}
