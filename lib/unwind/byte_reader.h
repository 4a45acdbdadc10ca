/* SPDX-License-Identifier: MIT */
/* DWARF's encodings of numbers, read within bounds. */
#ifndef PP_BYTE_READER_H
#define PP_BYTE_READER_H

#include "base/compiler.h"

/* A read past the end gives 0 and sets `failed`. */
struct pp_bytes {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

/* Splits the next `size` bytes off. */
PP_INLINE struct pp_bytes pp_take_bytes(struct pp_bytes *bytes, uint64_t size)
{
    if (PP_UNLIKELY(size > (uint64_t)(bytes->end - bytes->at))) {
        *bytes = (struct pp_bytes){bytes->end, bytes->end, true};
        return *bytes;
    }
    bytes->at += size;
    return (struct pp_bytes){bytes->at - size, bytes->at, false};
}

PP_INLINE uint64_t pp_take_unsigned(struct pp_bytes *bytes, size_t size)
{
    struct pp_bytes taken = pp_take_bytes(bytes, size);
    uint64_t value = 0;
    if (PP_LIKELY(!taken.failed))
        __builtin_memcpy(&value, taken.at, size);
    return value;
}

PP_INLINE uint8_t pp_take_byte(struct pp_bytes *bytes)
{
    return (uint8_t)pp_take_unsigned(bytes, 1);
}

PP_INLINE uint64_t pp_extend_sign(uint64_t value, unsigned bits)
{
    uint64_t sign = bits < 64 ? (uint64_t)1 << (bits - 1) : 0;
    return (value ^ sign) - sign;
}

PP_INLINE uint64_t pp_take_leb(struct pp_bytes *bytes, bool is_signed)
{
    uint64_t value = 0;
    unsigned bits = 0;
    for (uint8_t byte = 0x80; byte & 0x80; bits += 7) {
        byte = pp_take_byte(bytes);
        value |= bits < 64 ? (uint64_t)(byte & 0x7f) << bits : 0;
    }
    return is_signed ? pp_extend_sign(value, bits) : value;
}

#endif
