/* SPDX-License-Identifier: MIT */
/* Compiler vocabulary for code that has no libc. */
#ifndef PP_COMPILER_H
#define PP_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PP_LIKELY(condition) __builtin_expect(!!(condition), 1)
/* True only where the compiler can prove it. */
#define PP_IS_KNOWN(condition) (__builtin_constant_p(condition) && (condition))
#define PP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PP_INLINE static inline __attribute__((always_inline))
#define PP_NOINLINE __attribute__((noinline))
/* Lets the compiler reach a shared variable without the global offset table. */
#define PP_HIDDEN __attribute__((visibility("hidden")))
#define PP_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define PP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PP_ROUND_UP(size, unit) (((size) + (unit)-1) / (unit) * (unit))

/* For fields with one writer and readers on other threads: plain moves, but never torn. */
#define PP_LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define PP_STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define PP_ADD(field, amount) PP_STORE(field, (field) + (amount))
#define PP_ACQUIRE(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define PP_PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

PP_INLINE uint64_t pp_hash_step(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

#endif
