/* SPDX-License-Identifier: MIT */
/* Keys of four bytes in 256 chains. A step passes a link: n (n - 1) / 2 of them, if all the keys
 * differ and share a chain. */
#include "steps.h"

struct link {
    uint32_t key;
    struct link *next;
};

static void run(uint8_t *bytes, long size)
{
    struct link links[64];
    struct link *chains[256] = {0};
    for (long i = 0; i < size / 4; i++) {
        uint32_t key;
        memcpy(&key, bytes + 4 * i, sizeof(key));
        uint32_t hash = (key ^ key >> 15) * 2654435761U;
        struct link **at = &chains[(hash ^ hash >> 13) * 2246822519U >> 24];
        for (; *at && (*at)->key != key; steps++)
            at = &(*at)->next;
        if (!*at) {
            links[i] = (struct link){key, NULL};
            *at = &links[i];
        }
    }
}
