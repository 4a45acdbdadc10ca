/* SPDX-License-Identifier: MIT */
/* Copies a loop into anonymous memory twice, and names the copies in its perf map.
 * Usage: generator w|a|none|reuse|unflushed|killed [TURNS]. It prints the map's path. */
#include <peakprof.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 256 };

typedef void loop(long turns);

__attribute__((noinline, aligned(SIZE), no_sanitize("address", "thread", "undefined"))) static void
model(long turns)
{
    while (turns--)
        __asm__ volatile("");
}

static void write_map(const char *path, const char *mode, const char *code)
{
    FILE *map = fopen(path, strcmp(mode, "a") == 0 ? "a" : "w");
    if (!map)
        exit(2);
    fprintf(map, "not an entry\n%p %x Script::idle()\r\n", (const void *)code, SIZE);
    /* The call goes into the middle of this one. */
    fprintf(map, "%jx %x plan route\n", (uintmax_t)(uintptr_t)code + SIZE, 2 * SIZE);
    if (strcmp(mode, "reuse") == 0)
        fprintf(map, "%jx %x newcomer\n", (uintmax_t)(uintptr_t)code + SIZE, 2 * SIZE);
    if (strcmp(mode, "unflushed") != 0)
        fclose(map);
}

int main(int count, char **arguments)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (count < 2 || code == MAP_FAILED)
        return 2;
    char *second = code + SIZE + SIZE;
    memcpy(code, (const void *)(uintptr_t)model, SIZE);
    memcpy(second, code, SIZE);
    __builtin___clear_cache(code, second + SIZE);
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    if (strcmp(arguments[1], "none") != 0)
        write_map(path, arguments[1], code);
    dprintf(STDOUT_FILENO, "%s\n", path);
    long turns = count > 2 ? strtol(arguments[2], NULL, 10) : 10000;
    for (int i = 0; i < 10; i++) {
        PEAKPROF_SCOPE("frame");
        ((loop *)(uintptr_t)code)(10);
        ((loop *)(uintptr_t)second)(i == 7 ? turns : 1);
    }
    if (strcmp(arguments[1], "killed") == 0)
        raise(SIGKILL);
    return 0;
}
