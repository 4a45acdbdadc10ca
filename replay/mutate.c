/* SPDX-License-Identifier: MIT */
/* A target's own mutator needs this to link, though a replay never calls it. */
#include <stdint.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(const uint8_t *bytes, size_t size, size_t room);

size_t LLVMFuzzerMutate(const uint8_t *bytes, size_t size, size_t room)
{
    (void)bytes, (void)size, (void)room;
    abort();
}
