#include "engine/sift.h"

/* A collision only forgets a hit, and later entries like it start another. */
#define TABLE_BITS 8

/* The results of this many entries are as many words as one has bits. */
#define RUN_ENTRIES 32

typedef struct Tally
{
    GsHit *hit;
    uint32_t entry;
} Tally;

bool
gs_sieve_is_valid(const GsSieve *sieve, const GsProgram *program)
{
    return sieve->row_bits == program->row_bits && sieve->nwords > 0 &&
           sieve->nwords <= gs_divide_up(sieve->row_bits, 32) &&
           (uint64_t) sieve->first_doubt_bit + sieve->doubt_bits <= sieve->row_bits;
}

/* Whether RUN_ENTRIES from this one are all plain, with a result of 0.  Most are, in most searches.
 */
static inline bool
is_blank_run(const GsSieve *sieve, const GsEntries *entries, uint32_t first)
{
    const uint32_t *results = entries->results + (uint64_t) first / RUN_ENTRIES * sieve->row_bits;
    uint32_t bits = 0;
    uint16_t offsets = 0;

    for (uint32_t word = 0; word < sieve->row_bits && bits == 0; word++)
        bits = results[word];
#pragma GCC unroll 32
    for (size_t i = 0; i < RUN_ENTRIES; i++)
        offsets |= entries->tids[first + i].offset;
    return bits == 0 && (offsets & GS_ENTRY_FLAGS) == 0;
}

static inline __attribute__((always_inline)) uint32_t
sift(GsSieve sieve, GsVisibility visibility, GsEntries entries, char *hits)
{
    Tally tallies[1 << TABLE_BITS] = {{0}};
    uint32_t nhits = 0;

    for (uint32_t entry = 0; entry < entries.count; entry++)
    {
        if (entry % RUN_ENTRIES == 0 && entries.count - entry >= RUN_ENTRIES &&
            (sieve.drops[0] & 1) != 0 && is_blank_run(&sieve, &entries, entry))
        {
            entry += RUN_ENTRIES - 1;
            continue;
        }

        GsFate fate = gs_entry_fate(&sieve, visibility, &entries, entry, sieve.nwords);

        if (fate == GS_DROP)
            continue;

        GsHit *hit = (GsHit *) (hits + nhits * gs_hit_size(&sieve));

        if (fate == GS_COUNT)
        {
            Tally *known = &tallies[gs_entry_hash(&sieve, &entries, entry) >> (32 - TABLE_BITS)];

            if (known->hit && gs_entries_are_alike(&sieve, &entries, known->entry, &entries, entry))
            {
                known->hit->count++;
                continue;
            }
            *known = (Tally){hit, entry};
        }
        gs_write_hit(&sieve, &entries, entry, fate == GS_COUNT, hit);
        nhits++;
    }
    return nhits;
}

uint32_t
gs_cpu_sift(const GsSieve *sieve, GsVisibility visibility, const GsEntries *entries, void *hits)
{
    GsSieve narrow = *sieve;

    /* Lets the compiler drop the inner loops from the usual case. */
    narrow.nwords = 1;
    return sieve->nwords == 1 ? sift(narrow, visibility, *entries, hits)
                              : sift(*sieve, visibility, *entries, hits);
}
