/* The CPU engine's collecting of hits.  cuda/hits.cu is the GPU's. */
#include "engine/hits.h"

#include <assert.h>

static_assert(sizeof(((GsHit *) 0)->count) >= sizeof(((GsEntries *) 0)->count),
              "one hit may count all the entries");

/*
 * Counted hits are found again in a small hash table.  A collision only evicts a hit, and later
 * entries like it start another, so no count is lost.
 */
#define TABLE_BITS 8

/* The results of this many entries fill exactly row_bits words. */
#define RUN_ENTRIES 32

typedef struct CountedHit
{
    GsHit *hit;
    uint32_t entry;
} CountedHit;

bool
gs_hit_filter_is_valid(const GsHitFilter *filter, const GsProgram *program)
{
    return filter->row_bits == program->row_bits && filter->nwords > 0 &&
           filter->nwords <= gs_divide_up(filter->row_bits, 32) &&
           (uint64_t) filter->first_recheck_bit + filter->recheck_bits <= filter->row_bits;
}

/*
 * A bit for each entry of the run that begins at "first", except those that are quickly seen to be
 * dropped.  Most entries have no flags and a result of 0.
 */
static inline uint32_t
entries_to_try(const GsHitFilter *filter, const GsEntries *entries, uint32_t first)
{
    const uint32_t *results = entries->results + (uint64_t) first / RUN_ENTRIES * filter->row_bits;
    uint32_t bits = 0;
    uint16_t offsets = 0;

    if (entries->count - first < RUN_ENTRIES)
        return (1U << (entries->count - first)) - 1;
    for (uint32_t word = 0; word < filter->row_bits && bits == 0; word++)
        bits = results[word];
#pragma GCC unroll 32
    for (size_t i = 0; i < RUN_ENTRIES; i++)
        offsets |= entries->tids[first + i].offset;
    if ((filter->drops[0] & 1) == 0 || (offsets & GS_ENTRY_FLAGS) != 0)
        return UINT32_MAX;
    return bits == 0 || filter->row_bits == 1 ? bits : UINT32_MAX;
}

static inline __attribute__((always_inline)) uint32_t
collect(GsHitFilter filter, GsVisibility visibility, GsEntries entries, char *hits)
{
    CountedHit counted[1 << TABLE_BITS] = {{0}};
    uint32_t nhits = 0;

    for (uint64_t first = 0; first < entries.count; first += RUN_ENTRIES)
        for (uint32_t left = entries_to_try(&filter, &entries, first); left != 0; left &= left - 1)
        {
            uint32_t entry = first + gs_lowest_bit(left);
            GsFate fate = gs_entry_fate(&filter, visibility, &entries, entry, filter.nwords);

            if (fate == GS_DROP)
                continue;

            GsHit *hit = (GsHit *) (hits + nhits * gs_hit_size(&filter));

            if (fate == GS_COUNT)
            {
                CountedHit *known =
                    &counted[gs_entry_hash(&filter, &entries, entry) >> (32 - TABLE_BITS)];

                if (known->hit &&
                    gs_entries_are_alike(&filter, &entries, known->entry, &entries, entry))
                {
                    known->hit->count++;
                    continue;
                }
                *known = (CountedHit){hit, entry};
            }
            gs_write_hit(&filter, &entries, entry, fate == GS_COUNT, hit);
            nhits++;
        }
    return nhits;
}

uint32_t
gs_cpu_collect_hits(const GsHitFilter *filter, GsVisibility visibility, const GsEntries *entries,
                    void *hits)
{
    GsHitFilter narrow = *filter;

    /* Lets the compiler drop the inner loops from the usual case. */
    narrow.nwords = 1;
    return filter->nwords == 1 ? collect(narrow, visibility, *entries, hits)
                               : collect(*filter, visibility, *entries, hits);
}
