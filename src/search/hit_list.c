/* Builds a search's hit filter, gathers its hits, and sorts them into the heap's order. */
#include "postgres.h"

#include "miscadmin.h"

#include "search/hit_list.h"

#define INITIAL_CAPACITY 256

/* A radix sort on the bytes that differ, of which there are seldom more than three. */
static void
sort_by_row(GsHitList *hits)
{
    GsHitKey *from = hits->order;
    GsHitKey *to = hits->order + hits->capacity;
    uint64 differences = 0;
    bool is_sorted = true;

    for (uint64 i = 1; i < hits->count; i++)
    {
        differences |= from[i].row ^ from[0].row;
        is_sorted &= from[i - 1].row <= from[i].row;
    }
    for (int shift = 0; !is_sorted && differences >> shift != 0; shift += BITS_PER_BYTE)
    {
        uint64 starts[UINT8_MAX + 2] = {0};
        GsHitKey *sorted = to;

        if ((uint8) (differences >> shift) == 0)
            continue;
        CHECK_FOR_INTERRUPTS();
        for (uint64 i = 0; i < hits->count; i++)
            starts[(uint8) (from[i].row >> shift) + 1]++;
        for (int byte = 0; byte < UINT8_MAX; byte++)
            starts[byte + 1] += starts[byte];
        for (uint64 i = 0; i < hits->count; i++)
            sorted[starts[(uint8) (from[i].row >> shift)]++] = from[i];
        to = from;
        from = sorted;
    }
    hits->sorted = from;
}

/*
 * Asks the plan's callback about NULL and about each small result, so that the engines can drop the
 * rejected entries themselves.  gs_hit_list_finish asks about any other result.
 */
static void
fill_drops(const GsSearchPlan *plan, GsHitFilter *filter)
{
    uint32 *result = palloc0(sizeof(uint32) * filter->nwords);

    filter->drops_null = plan->rejects(result, true, plan->context);
    for (; *result < GS_FILTER_VALUES && *result >> Min(filter->first_recheck_bit, 31) == 0;
         ++*result)
        if (plan->rejects(result, false, plan->context))
            filter->drops[*result / 32] |= 1U << (*result % 32);
}

GsHitList
gs_hit_list_create(const GsSearchPlan *plan)
{
    const GsMatcher *matcher = plan->matcher;
    GsHitList hits = {plan,
                      {.row_bits = gs_matcher_program(matcher)->row_bits,
                       .nwords = gs_matcher_words(matcher),
                       .first_recheck_bit = matcher->first_recheck_bit,
                       .recheck_bits = matcher->nbits - matcher->first_recheck_bit},
                      .capacity = INITIAL_CAPACITY};

    hits.hits = palloc(gs_hit_size(&hits.filter) * INITIAL_CAPACITY);
    hits.order = palloc(2 * sizeof(GsHitKey) * INITIAL_CAPACITY);
    if (plan->rejects && !matcher->has_stock)
        fill_drops(plan, &hits.filter);
    return hits;
}

void *
gs_hit_list_reserve(GsHitList *hits, uint64 count)
{
    if (hits->count + count > hits->capacity)
    {
        hits->capacity = Max(hits->count + count, 2 * hits->capacity);
        hits->hits = repalloc_huge(hits->hits, gs_hit_size(&hits->filter) * hits->capacity);
        hits->order = repalloc_huge(hits->order, 2 * sizeof(GsHitKey) * hits->capacity);
    }
    return hits->hits + gs_hit_size(&hits->filter) * hits->count;
}

bool
gs_hit_needs_recheck(const GsHitList *hits, GsHit *hit)
{
    const GsEntries entry = {.results = gs_hit_words(hit)};

    return hits->plan->matcher->has_stock || (hit->tid.offset & GS_ENTRY_OVERSIZE) ||
           gs_entry_needs_recheck(&hits->filter, &entry, 0);
}

void
gs_hit_list_finish(GsHitList *hits)
{
    const GsSearchPlan *plan = hits->plan;
    uint64 kept = 0;

    for (uint64 i = 0; i < hits->count; i++)
    {
        GsHit *hit = (GsHit *) (hits->hits + gs_hit_size(&hits->filter) * i);
        bool was_filtered = hits->filter.nwords == 1 && *gs_hit_words(hit) < GS_FILTER_VALUES;
        uint64 row = (uint64) gs_tid_block(hit->tid) << 16 | (hit->tid.offset & ~GS_ENTRY_FLAGS);

        /* A counted hit stands for rows that can no longer be fetched one by one. */
        Assert(hit->count == 0 || !gs_hit_needs_recheck(hits, hit));
        CHECK_FOR_INTERRUPTS();
        if (was_filtered || !plan->rejects || gs_hit_needs_recheck(hits, hit) ||
            !plan->rejects(gs_hit_words(hit), hit->tid.offset & GS_ENTRY_NULL, plan->context))
            hits->order[kept++] = (GsHitKey){hit->count > 0 ? 0 : row, hit};
    }
    hits->count = kept;
    sort_by_row(hits);
}
