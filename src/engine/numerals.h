/*
 * Casts of text to numbers, for the usual way of writing them: spaces, a sign, and decimal digits,
 * with a point and an exponent in a float.  Anything else is undecided, whether PostgreSQL accepts
 * it or not, so all errors are its own.  This is the code of both engines.
 */
#ifndef GS_NUMERALS_H
#define GS_NUMERALS_H

#include "engine/steps.h"

/* Longer text is undecided. */
#define GS_NUMERAL_BYTES_MAX 47

/* 5^27 is the highest power of five that fits 63 bits. */
#define GS_POWER_OF_FIVE_MAX 27

/* Reads a string that ends in a zero byte. */
typedef struct GsNumeral
{
    const uint8_t *next;
    uint64_t digits;
    bool overflows;
} GsNumeral;

GS_INLINE void
gs_numeral_skip_spaces(GsNumeral *numeral)
{
    while (*numeral->next == ' ')
        numeral->next++;
}

/* Returns whether it is a minus. */
GS_INLINE bool
gs_numeral_read_sign(GsNumeral *numeral)
{
    uint8_t sign = *numeral->next;

    numeral->next += sign == '-' || sign == '+' ? 1 : 0;
    return sign == '-';
}

/* Appends the digits that come next to those read so far, and returns how many there were. */
GS_INLINE int32_t
gs_numeral_read_digits(GsNumeral *numeral)
{
    int32_t count = 0;

    for (; *numeral->next >= '0' && *numeral->next <= '9'; numeral->next++, count++)
    {
        numeral->overflows |= numeral->digits >= UINT64_MAX / 10;
        numeral->digits = numeral->digits * 10 + (*numeral->next - '0');
    }
    return count;
}

GS_INLINE bool
gs_numeral_ends_well(GsNumeral *numeral)
{
    gs_numeral_skip_spaces(numeral);
    return *numeral->next == 0 && !numeral->overflows;
}

GS_INLINE GsValue
gs_parse_integer(const uint8_t *text, uint32_t width)
{
    GsNumeral numeral = {text, 0, false};

    gs_numeral_skip_spaces(&numeral);

    bool is_negative = gs_numeral_read_sign(&numeral);
    bool is_valid = gs_numeral_read_digits(&numeral) > 0 && gs_numeral_ends_well(&numeral);
    uint64_t most = (1ULL << (width - 1)) - (is_negative ? 0 : 1);

    return gs_known_if(is_valid && numeral.digits <= most,
                       (int64_t) (is_negative ? 0 - numeral.digits : numeral.digits));
}

/*
 * The float of "width" bits that is nearest to digits * 10^exponent, as strtod and strtof give.
 *
 * That is digits * 5^exponent, times a power of two.  The product or quotient is worked out to more
 * bits than a double has, with the last one set if any was lost, so one conversion rounds it right.
 */
GS_INLINE double
gs_nearest_float(uint64_t digits, int32_t exponent, uint32_t width)
{
    int32_t places = exponent < 0 ? -exponent : exponent;
    int32_t shift = exponent;
    uint64_t power = 1;

    for (int32_t i = 0; i < places; i++)
        power *= 5;

    /* With exact operands the operation itself rounds right; see also gs_step_float. */
    if (digits == 0 || (digits | power) >> (width == 32 ? FLT_MANT_DIG : DBL_MANT_DIG) == 0)
    {
        double exact =
            exponent < 0 ? (double) digits / (double) power : (double) digits * (double) power;

        return ldexp(width == 32 ? (double) (float) exact : exact, shift);
    }

    unsigned __int128 wide = digits;

    for (; exponent < 0 && wide >> 127 == 0; shift--)
        wide <<= 1;

    bool has_lost = exponent < 0 && wide % power != 0;

    for (wide = exponent < 0 ? wide / power : wide * power; wide >> 64 != 0; wide >>= 1, shift++)
        has_lost |= (wide & 1) != 0;

    uint64_t kept = (uint64_t) wide | (has_lost ? 1 : 0);
    double nearest = ldexp(width == 32 ? (double) (float) kept : (double) kept, shift);

    return width == 32 && nearest > FLT_MAX ? INFINITY : nearest;
}

GS_INLINE GsValue
gs_parse_float(const uint8_t *text, uint32_t width)
{
    GsNumeral numeral = {text, 0, false};
    int64_t exponent = 0;

    gs_numeral_skip_spaces(&numeral);

    bool is_negative = gs_numeral_read_sign(&numeral);
    bool is_valid = gs_numeral_read_digits(&numeral) > 0;

    if (*numeral.next == '.')
    {
        numeral.next++;
        exponent = -gs_numeral_read_digits(&numeral);
        is_valid |= exponent < 0;
    }

    uint64_t digits = numeral.digits;

    if (*numeral.next == 'e' || *numeral.next == 'E')
    {
        numeral.next++;
        numeral.digits = 0;

        int64_t sign = gs_numeral_read_sign(&numeral) ? -1 : 1;

        is_valid &= gs_numeral_read_digits(&numeral) > 0;
        exponent += sign * (int64_t) gs_least(numeral.digits, INT32_MAX);
    }
    if (!is_valid || !gs_numeral_ends_well(&numeral) || exponent < -GS_POWER_OF_FIVE_MAX ||
        exponent > GS_POWER_OF_FIVE_MAX)
        return gs_value(0, GS_VALUE_UNDECIDED);

    double magnitude = gs_nearest_float(digits, (int32_t) exponent, width);

    return gs_known_if(gs_is_finite(magnitude),
                       gs_float_bits(is_negative ? -magnitude : magnitude));
}

#endif
