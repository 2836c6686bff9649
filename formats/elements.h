/* The values of a tensor, by the name of their type as NumPy spells it. Any other is a byte. */
#ifndef PERFGATE_FORMATS_ELEMENTS_H
#define PERFGATE_FORMATS_ELEMENTS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline size_t element_bytes(const char *type)
{
    long bits = strtol(type + strcspn(type, "0123456789"), NULL, 10);
    return bits == 16 || bits == 32 || bits == 64 ? (size_t)bits / 8 : 1;
}

static inline double element_from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023), size = exponent == 31 ? (fraction > 0 ? NAN : INFINITY)
                                                    : exponent
                                                        ? ldexp(fraction + 1024, exponent - 25)
                                                        : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* `size` is element_bytes() of the type. Every supported machine is little-endian. */
static inline double element_value(const char *type, size_t size, const void *stored)
{
    uint64_t bits = 0;
    memcpy(&bits, stored, size);
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)(size == 2 ? bits << 16 : bits)};
    if (*type == 'f' && size > 1)
        return size == 2 ? element_from_half(bits) : size == 4 ? narrow.value : wide.value;
    if (*type == 'b' && size == 2)
        return narrow.value;
    bool is_negative = *type == 'i' && bits >> (8 * size - 1);
    return is_negative ? -(double)(~bits & UINT64_MAX >> (64 - 8 * size)) - 1 : (double)bits;
}

#endif
