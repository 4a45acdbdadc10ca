/* SPDX-License-Identifier: MIT */
/* A fuzz target: it counts the different names in a message's headers. Ordinary messages are cheap,
 * but nothing keeps a sender from choosing names that all fall into one chain. */
#include <stddef.h>
#include <stdint.h>

enum { CHAINS = 64, MAX_NAMES = 128 };

struct name {
    uint16_t letters;
    struct name *next;
};

static struct name names[MAX_NAMES];
static volatile size_t name_count;

static struct name **find(struct name **chains, uint16_t letters)
{
    struct name **link = &chains[(letters * 31U + (letters >> 8)) % CHAINS];
    while (*link && (*link)->letters != letters)
        link = &(*link)->next;
    return link;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct name *chains[CHAINS] = {0};
    size_t count = 0;
    for (size_t at = 0; at + 1 < size && count < MAX_NAMES; at += 2) {
        uint16_t letters = (uint16_t)(bytes[at] | bytes[at + 1] << 8);
        struct name **link = find(chains, letters);
        if (!*link) {
            names[count] = (struct name){letters, NULL};
            *link = &names[count++];
        }
    }
    name_count = count;
    return 0;
}
