/* SPDX-License-Identifier: MIT */
/* cmocka, behind the headers that it needs, and what every unit test may use. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/compiler.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline uint64_t next_random(void)
{
    static uint64_t seed;
    return pp_hash_step(pp_hash_step(++seed, 1), 2);
}

#endif
