/* The exact rounding, through decimal digits, and the CPU engine's loop over many numbers. */
#include "engine/round.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_UINT64_POWER 19
#define MAX_EXACT_DOUBLE_POWER 22
#define DECIMAL_TEXT_SIZE 48

/* digits * 10^exponent */
typedef struct Decimal
{
    uint64_t digits;
    int64_t exponent;
} Decimal;

static uint64_t
power_of_ten(int64_t exponent)
{
    uint64_t power = 1;

    if (exponent > MAX_UINT64_POWER)
        return 0;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

GsRounding
gs_rounding(GsNumberType type, int32_t scale, bool half_even)
{
    GsRounding rounding = {type, half_even, scale, power_of_ten(-(int64_t) scale), 0};

    if (llabs(scale) <= MAX_EXACT_DOUBLE_POWER)
    {
        rounding.power = 1;
        for (int i = 0; i < abs(scale); i++)
            rounding.power *= 10;
    }
    return rounding;
}

size_t
gs_number_width(GsNumberType type)
{
    static const size_t widths[GS_NUMBER_TYPES] = {1, 2, 4, 8, sizeof(float), sizeof(double)};

    return widths[type];
}

static const char *
print_decimal(Decimal decimal, char text[DECIMAL_TEXT_SIZE])
{
    (void) snprintf(text, DECIMAL_TEXT_SIZE, "%" PRIu64 "e%" PRId64, decimal.digits,
                    decimal.exponent);
    return text;
}

static double
decimal_to_double(Decimal decimal)
{
    char text[DECIMAL_TEXT_SIZE];

    return strtod(print_decimal(decimal, text), NULL);
}

static Decimal
nearest_decimal(double magnitude, int ndigits)
{
    char text[DECIMAL_TEXT_SIZE];
    const char *cursor = text;
    Decimal decimal = {0, 0};

    (void) snprintf(text, sizeof(text), "%.*e", ndigits - 1, magnitude);
    for (; *cursor != 'e'; cursor++)
        if (*cursor != '.')
            decimal.digits = decimal.digits * 10 + (uint64_t) (*cursor - '0');
    decimal.exponent = strtol(cursor + 1, NULL, 10) - (ndigits - 1);
    return decimal;
}

/*
 * The value of Java's Double.toString.  PostgreSQL's printer will not do: it leaves out the ends
 * of a double's interval.  A normal double has at most one decimal of DBL_DIG digits, so shorter
 * ones need no search of their own.
 */
static Decimal
shortest_decimal(double magnitude)
{
    for (int ndigits = magnitude < DBL_MIN ? 2 : DBL_DIG;; ndigits++)
    {
        Decimal nearest = nearest_decimal(magnitude, ndigits);
        Decimal above = {nearest.digits + 1, nearest.exponent};

        if (decimal_to_double(nearest) == magnitude)
            return nearest;

        /* At a power of two the interval reaches twice as far up as down. */
        if (decimal_to_double(above) == magnitude)
            return above;
    }
}

static Decimal
round_shortest_decimal(const GsRounding *rounding, double magnitude)
{
    Decimal decimal = shortest_decimal(magnitude);
    GsRounding of_digits = {.half_even = rounding->half_even,
                            .unit = power_of_ten(-(int64_t) rounding->scale - decimal.exponent)};

    decimal.digits = gs_rounded_magnitude(&of_digits, (int64_t) decimal.digits);
    return decimal;
}

double
gs_round_double_exact(const GsRounding *rounding, double value)
{
    if (!isfinite(value))
        return value;

    double rounded = decimal_to_double(round_shortest_decimal(rounding, fabs(value)));

    return rounded == 0 ? 0 : copysign(rounded, value);
}

float
gs_round_float_exact(const GsRounding *rounding, float value)
{
    char text[DECIMAL_TEXT_SIZE];

    if (!isfinite(value))
        return value;

    Decimal decimal = round_shortest_decimal(rounding, fabsf(value));
    float rounded = strtof(print_decimal(decimal, text), NULL);

    return rounded == 0 ? 0 : copysignf(rounded, value);
}

#define ROUND_ALL(type, function)                                                                  \
    for (uint64_t i = 0; i < count; i++)                                                           \
    ((type *) results)[i] = (type) function(rounding, ((const type *) values)[i])

void
gs_cpu_round(const GsRounding *rounding, const void *values, void *results, uint64_t count)
{
    switch (rounding->type)
    {
        case GS_INT8:
            ROUND_ALL(int8_t, gs_round_integer);
            break;
        case GS_INT16:
            ROUND_ALL(int16_t, gs_round_integer);
            break;
        case GS_INT32:
            ROUND_ALL(int32_t, gs_round_integer);
            break;
        case GS_INT64:
            ROUND_ALL(int64_t, gs_round_integer);
            break;
        case GS_FLOAT32:
            ROUND_ALL(float, gs_round_float_quick);
            break;
        default:
            ROUND_ALL(double, gs_round_double_quick);
            break;
    }
}
