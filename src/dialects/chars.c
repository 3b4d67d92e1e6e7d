#include <stdlib.h>
#include <string.h>

#include "dialects/chars.h"

const GsChars gs_all_chars = {(const GsCodeRange[]){{0, GS_LAST_CODE}}, 1};
const GsChars gs_text_chars = {
    (const GsCodeRange[]){{1, GS_FIRST_SURROGATE - 1}, {GS_LAST_SURROGATE + 1, GS_LAST_CODE}}, 2};
const GsChars gs_supplementary_chars = {
    (const GsCodeRange[]){{GS_FIRST_SUPPLEMENTARY, GS_LAST_CODE}}, 1};
const GsChars gs_low_surrogates = {
    (const GsCodeRange[]){{GS_FIRST_LOW_SURROGATE, GS_LAST_SURROGATE}}, 1};

void
gs_chars_add_range(GsDialectWork *work, GsCharsBuilder *builder, int first, int last)
{
    builder->ranges = gs_work_grow(work, builder->ranges, builder->count, sizeof(GsCodeRange));
    builder->ranges[builder->count++] = (GsCodeRange){first, last};
}

void
gs_chars_add(GsDialectWork *work, GsCharsBuilder *builder, GsChars chars)
{
    for (int i = 0; i < chars.count; i++)
        gs_chars_add_range(work, builder, chars.ranges[i].first, chars.ranges[i].last);
}

static int
compare_ranges(const void *a, const void *b)
{
    return ((const GsCodeRange *) a)->first - ((const GsCodeRange *) b)->first;
}

GsChars
gs_chars_finish(GsCharsBuilder *builder)
{
    GsCodeRange *ranges = builder->ranges;
    int count = 0;

    if (builder->count > 1)
        qsort(ranges, builder->count, sizeof(GsCodeRange), compare_ranges);
    for (int i = 0; i < builder->count; i++)
        if (count == 0 || ranges[i].first > ranges[count - 1].last + 1)
            ranges[count++] = ranges[i];
        else if (ranges[i].last > ranges[count - 1].last)
            ranges[count - 1].last = ranges[i].last;
    *builder = (GsCharsBuilder){0};
    return (GsChars){ranges, count};
}

GsChars
gs_chars_range(GsDialectWork *work, int first, int last)
{
    GsCodeRange *range = gs_work_allocate(work, sizeof(GsCodeRange));

    *range = (GsCodeRange){first, last};
    return (GsChars){range, 1};
}

GsChars
gs_chars_of(GsDialectWork *work, const wchar_t *ends)
{
    GsCharsBuilder builder = {0};

    for (; *ends; ends += 2)
        gs_chars_add_range(work, &builder, ends[0], ends[1]);
    return gs_chars_finish(&builder);
}

GsChars
gs_chars_not(GsDialectWork *work, GsChars chars)
{
    GsCodeRange *gaps = gs_work_allocate(work, (chars.count + 1) * sizeof(GsCodeRange));
    int count = 0;
    int next = 0;

    for (int i = 0; i < chars.count; i++)
    {
        if (chars.ranges[i].first > next)
            gaps[count++] = (GsCodeRange){next, chars.ranges[i].first - 1};
        next = chars.ranges[i].last + 1;
    }
    if (next <= GS_LAST_CODE)
        gaps[count++] = (GsCodeRange){next, GS_LAST_CODE};
    return (GsChars){gaps, count};
}

GsChars
gs_chars_or(GsDialectWork *work, GsChars a, GsChars b)
{
    if (gs_chars_within(work, a, b))
        return b;
    if (gs_chars_within(work, b, a))
        return a;
    return gs_chars_not(work, gs_chars_minus(work, gs_chars_not(work, a), b));
}

GsChars
gs_chars_and(GsDialectWork *work, GsChars a, GsChars b)
{
    if (gs_chars_within(work, a, b))
        return a;

    GsCodeRange *both = gs_work_allocate(work, (a.count + b.count) * sizeof(GsCodeRange));
    int count = 0;

    for (int i = 0, j = 0; i < a.count && j < b.count;)
    {
        int first = a.ranges[i].first > b.ranges[j].first ? a.ranges[i].first : b.ranges[j].first;
        int last = a.ranges[i].last < b.ranges[j].last ? a.ranges[i++].last : b.ranges[j++].last;

        if (first <= last)
            both[count++] = (GsCodeRange){first, last};
    }
    return (GsChars){both, count};
}

GsChars
gs_chars_minus(GsDialectWork *work, GsChars a, GsChars b)
{
    return gs_chars_and(work, a, gs_chars_not(work, b));
}

/* The first range that ends at or after a code point, or NULL. */
static const GsCodeRange *
range_from(GsChars chars, int code)
{
    int low = 0;

    for (int high = chars.count; low < high;)
    {
        int middle = (low + high) / 2;

        if (chars.ranges[middle].last < code)
            low = middle + 1;
        else
            high = middle;
    }
    return low < chars.count ? &chars.ranges[low] : NULL;
}

bool
gs_chars_have(GsChars chars, int code)
{
    const GsCodeRange *range = range_from(chars, code);

    return range && range->first <= code;
}

bool
gs_chars_overlap(GsDialectWork *work, GsChars a, GsChars b)
{
    gs_spend(work, a.count);
    for (int i = 0; i < a.count; i++)
    {
        const GsCodeRange *range = range_from(b, a.ranges[i].first);

        if (range && range->first <= a.ranges[i].last)
            return true;
    }
    return false;
}

bool
gs_chars_within(GsDialectWork *work, GsChars part, GsChars whole)
{
    gs_spend(work, part.count);
    for (int i = 0; i < part.count; i++)
    {
        const GsCodeRange *range = range_from(whole, part.ranges[i].last);

        if (!range || range->first > part.ranges[i].first)
            return false;
    }
    return true;
}

bool
gs_chars_equal(GsChars a, GsChars b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.ranges, b.ranges, a.count * sizeof(GsCodeRange)) == 0);
}

bool
gs_chars_are_one(GsChars chars)
{
    return chars.count == 1 && chars.ranges[0].first == chars.ranges[0].last;
}
