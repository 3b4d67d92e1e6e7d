/*
 * Spark's round and bround for integers and floats.  The inline functions are the code of both
 * engines.
 *
 * Spark rounds the shortest decimal that reads back as a double, not the double's exact value.
 * The quick functions get that answer without producing digits, and return NaN for the few inputs
 * where they cannot prove it.  The exact functions take any input.
 */
#ifndef GS_ROUND_H
#define GS_ROUND_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "engine/portable.h"

typedef enum GsNumberType
{
    GS_INT8,
    GS_INT16,
    GS_INT32,
    GS_INT64,
    GS_FLOAT32,
    GS_FLOAT64,
    GS_NUMBER_TYPES
} GsNumberType;

typedef struct GsRounding
{
    uint32_t type;
    uint32_t half_even;
    int32_t scale;
    uint64_t unit; /* 10^-scale for integers; 0 where that does not fit, and all round to 0 */
    double power;  /* 10^|scale|; 0 where a double cannot hold it exactly */
} GsRounding;

GS_EXTERN GsRounding gs_rounding(GsNumberType type, int32_t scale, bool half_even);
GS_EXTERN size_t gs_number_width(GsNumberType type);

GS_EXTERN double gs_round_double_exact(const GsRounding *rounding, double value);
GS_EXTERN float gs_round_float_exact(const GsRounding *rounding, float value);

/* The CPU engine: rounds an array of the rounding's type, floats by the quick functions. */
GS_EXTERN void gs_cpu_round(const GsRounding *rounding, const void *values, void *results,
                            uint64_t count);

/* The absolute value of the rounded integer.  It is at most 10^19, so it fits a uint64_t. */
GS_INLINE uint64_t
gs_rounded_magnitude(const GsRounding *rounding, int64_t value)
{
    uint64_t magnitude = value < 0 ? 0 - (uint64_t) value : (uint64_t) value;
    uint64_t unit = rounding->unit;

    if (unit <= 1)
        return magnitude * unit;

    uint64_t units = magnitude / unit;
    uint64_t rest = magnitude - units * unit;
    bool up = rest > unit / 2 || (rest == unit / 2 && (!rounding->half_even || units % 2 == 1));

    return (units + up) * unit;
}

/* Whether the rounded value is in the range of the integer type, so that nothing wraps. */
GS_INLINE bool
gs_round_fits(const GsRounding *rounding, int64_t value)
{
    uint64_t limit = 1ULL << ((8U << rounding->type) - 1);

    return gs_rounded_magnitude(rounding, value) <= limit - (value >= 0);
}

/* Casting the result to the narrower type wraps it as Spark does. */
GS_INLINE int64_t
gs_round_integer(const GsRounding *rounding, int64_t value)
{
    uint64_t magnitude = gs_rounded_magnitude(rounding, value);

    return (int64_t) (value < 0 ? 0 - magnitude : magnitude);
}

/* Both operands are exact, so this is the double nearest to the decimal. */
GS_INLINE double
gs_unscale(const GsRounding *rounding, double units)
{
    return rounding->scale >= 0 ? units / rounding->power : units * rounding->power;
}

/*
 * Below 10^14 units a tie has at most 15 digits.  No two such decimals share a double, so the
 * value's shortest decimal is the tie exactly when the tie reads back as the value.  If it does
 * not, the decimal and the value lie on the same side of the tie.
 *
 * From "unchanged_from" units up, the rounding is too fine to alter the result.
 */
GS_INLINE double
gs_round_quick(const GsRounding *rounding, double value, double unchanged_from)
{
    double magnitude = fabs(value);

    if (!(magnitude <= DBL_MAX))
        return value;
    if (rounding->power == 0)
        return NAN;

    double units = rounding->scale >= 0 ? magnitude * rounding->power : magnitude / rounding->power;

    if (units >= 1e14)
        return units >= unchanged_from ? value : NAN;

    int64_t whole = (int64_t) units;
    double past_tie = units - (double) whole - 0.5;
    bool up = past_tie > 0;

    if (fabs(past_tie) <= units * 4 * DBL_EPSILON)
    {
        double tie = gs_unscale(rounding, (double) whole + 0.5);

        up = magnitude > tie || (magnitude == tie && (!rounding->half_even || whole % 2 == 1));
    }
    whole += up;

    /* The sign goes on the integer, which has no negative zero. */
    return gs_unscale(rounding, (double) (value < 0 ? -whole : whole));
}

GS_INLINE double
gs_round_double_quick(const GsRounding *rounding, double value)
{
    return gs_round_quick(rounding, value, 1e17);
}

GS_INLINE float
gs_round_float_quick(const GsRounding *rounding, float value)
{
    const uint64_t half_float_ulp = 1ULL << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    double rounded = gs_round_quick(rounding, value, 1e14);
    uint64_t bits;

    /* Going through a double can mislead only by landing midway between two floats. */
    memcpy(&bits, &rounded, sizeof(bits));
    return bits % (2 * half_float_ulp) == half_float_ulp ? NAN : (float) rounded;
}

#endif
