#include "postgres.h"

#include "miscadmin.h"

#include "index/hits.h"

#define INITIAL_CAPACITY 256

typedef struct GsHitKey
{
    uint64 row; /* 0 for a counted hit */
    GsHit *hit;
} GsHitKey;

#define ST_SORT sort_keys
#define ST_ELEMENT_TYPE GsHitKey
#define ST_COMPARE(a, b) (((a)->row > (b)->row) - ((a)->row < (b)->row))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
fill_drops(const GsSearchPlan *plan, GsSieve *sieve)
{
    uint32 *result = palloc0(sizeof(uint32) * sieve->nwords);

    sieve->drops_null = plan->rejects(result, true, plan->context);
    for (; *result < GS_SIEVE_VALUES && *result >> Min(sieve->first_doubt_bit, 31) == 0; ++*result)
        if (plan->rejects(result, false, plan->context))
            sieve->drops[*result / 32] |= 1U << (*result % 32);
}

GsHits
gs_hits_create(const GsSearchPlan *plan)
{
    const GsMatcher *matcher = plan->matcher;
    GsHits hits = {plan,
                   {.row_bits = gs_matcher_program(matcher)->row_bits,
                    .nwords = gs_matcher_words(matcher),
                    .first_doubt_bit = matcher->first_doubt_bit,
                    .doubt_bits = matcher->nbits - matcher->first_doubt_bit},
                   .capacity = INITIAL_CAPACITY};

    hits.hits = palloc(gs_hit_size(&hits.sieve) * INITIAL_CAPACITY);
    hits.order = palloc(sizeof(GsHitKey) * INITIAL_CAPACITY);
    if (plan->rejects && !matcher->has_stock)
        fill_drops(plan, &hits.sieve);
    return hits;
}

void *
gs_hits_reserve(GsHits *hits, uint64 count)
{
    if (hits->count + count > hits->capacity)
    {
        hits->capacity = Max(hits->count + count, 2 * hits->capacity);
        hits->hits = repalloc_huge(hits->hits, gs_hit_size(&hits->sieve) * hits->capacity);
        hits->order = repalloc_huge(hits->order, sizeof(GsHitKey) * hits->capacity);
    }
    return hits->hits + gs_hit_size(&hits->sieve) * hits->count;
}

bool
gs_hits_doubt(const GsHits *hits, GsHit *hit)
{
    const GsEntries entry = {.results = gs_hit_words(hit)};

    return hits->plan->matcher->has_stock || (hit->tid.offset & GS_ENTRY_OVERSIZE) ||
           gs_entry_in_doubt(&hits->sieve, &entry, 0);
}

void
gs_hits_finish(GsHits *hits)
{
    const GsSearchPlan *plan = hits->plan;
    uint64 kept = 0;

    for (uint64 i = 0; i < hits->count; i++)
    {
        GsHit *hit = (GsHit *) (hits->hits + gs_hit_size(&hits->sieve) * i);
        bool was_sieved = hits->sieve.nwords == 1 && *gs_hit_words(hit) < GS_SIEVE_VALUES;
        uint64 row = (uint64) gs_tid_block(hit->tid) << 16 | (hit->tid.offset & ~GS_ENTRY_FLAGS);

        CHECK_FOR_INTERRUPTS();
        if (was_sieved || !plan->rejects || gs_hits_doubt(hits, hit) ||
            !plan->rejects(gs_hit_words(hit), hit->tid.offset & GS_ENTRY_NULL, plan->context))
            hits->order[kept++] = (GsHitKey){hit->count > 0 ? 0 : row, hit};
    }
    hits->count = kept;
    sort_keys(hits->order, kept);
}

GsHit *
gs_hits_get(const GsHits *hits, uint32 number)
{
    return hits->order[number].hit;
}
