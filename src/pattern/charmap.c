#include "postgres.h"

#include "engine/program.h"
#include "pattern/charmap.h"
#include "pattern/intern.h"

#define INITIAL_RANGES 16

GsCharMap *
gs_charmap_create(void)
{
    GsCharMap *map = palloc(sizeof(GsCharMap));

    *map = (GsCharMap){1, 1, INITIAL_RANGES, palloc(sizeof(GsCharRange) * INITIAL_RANGES)};
    map->ranges[0] = (GsCharRange){0, GS_END_CLASS};
    return map;
}

void
gs_charmap_extend(GsCharMap *map, pg_wchar first, int class)
{
    if (first >= GS_CODE_POINT_LIMIT)
        return;
    if (map->ranges[map->nranges - 1].first == first)
        map->nranges--;
    if (map->nranges > 0 && map->ranges[map->nranges - 1].class == class)
        return;
    if (map->nranges == map->capacity)
    {
        map->capacity *= 2;
        map->ranges = repalloc(map->ranges, sizeof(GsCharRange) * map->capacity);
    }
    map->ranges[map->nranges++] = (GsCharRange){first, class};
    map->nclasses = Max(map->nclasses, class + 1);
}

static int
compare_characters(const void *a, const void *b)
{
    return (int) *(const pg_wchar *) a - (int) *(const pg_wchar *) b;
}

GsCharMap *
gs_charmap_of_characters(const pg_wchar *characters, int count)
{
    const int others = GS_END_CLASS + 1;
    GsCharMap *map = gs_charmap_create();
    pg_wchar *sorted = palloc(sizeof(pg_wchar) * count);
    pg_wchar previous = 0;

    memcpy(sorted, characters, sizeof(pg_wchar) * count);
    qsort(sorted, count, sizeof(pg_wchar), compare_characters);
    gs_charmap_extend(map, 1, others);
    for (int i = 0; i < count; previous = sorted[i++])
        if (sorted[i] != previous)
        {
            gs_charmap_extend(map, sorted[i], map->nclasses);
            gs_charmap_extend(map, sorted[i] + 1, others);
        }
    pfree(sorted);
    return map;
}

int
gs_charmap_class(const GsCharMap *map, pg_wchar character)
{
    int low = 0;
    int high = map->nranges;

    while (high - low > 1)
    {
        int middle = low + (high - low) / 2;

        if (map->ranges[middle].first <= character)
            low = middle;
        else
            high = middle;
    }
    return map->ranges[low].class;
}

pg_wchar
gs_charmap_range_end(const GsCharMap *map, int range)
{
    return range + 1 < map->nranges ? map->ranges[range + 1].first : GS_CODE_POINT_LIMIT;
}

GsCharMap *
gs_charmap_join(const GsCharMap *left, const GsCharMap *right, const GsClassPair **pairs)
{
    GsInterner *classes = gs_interner_create(sizeof(GsClassPair));
    GsCharMap *joint = gs_charmap_create();
    int l = 0;
    int r = 0;

    for (pg_wchar first = 0; first < GS_CODE_POINT_LIMIT;)
    {
        GsClassPair pair = {left->ranges[l].class, right->ranges[r].class};

        gs_charmap_extend(joint, first, gs_intern(classes, &pair));
        first = Min(gs_charmap_range_end(left, l), gs_charmap_range_end(right, r));
        l += first == gs_charmap_range_end(left, l);
        r += first == gs_charmap_range_end(right, r);
    }
    *pairs = gs_interned_key(classes, 0);
    return joint;
}
