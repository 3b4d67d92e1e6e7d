/*
 * Collects hits from the results of an index's entries, so that a query sees only the entries that
 * it has to.  Each entry is dropped, listed with its TID, or counted with others like it.
 */
#ifndef GS_HITS_H
#define GS_HITS_H

#include "engine/program.h"

/* Flags in GsTid.offset.  The text of such an entry is empty. */
#define GS_ENTRY_NULL 0x8000
#define GS_ENTRY_OVERSIZE 0x4000
#define GS_ENTRY_FLAGS (GS_ENTRY_NULL | GS_ENTRY_OVERSIZE)

#define GS_FILTER_VALUES 256

/* As in PostgreSQL's visibility map, each block has two bits, and the lower means all-visible. */
#define GS_BLOCKS_PER_MAP_BYTE 4

typedef struct GsTid
{
    uint16_t block_high;
    uint16_t block_low;
    uint16_t offset;
} GsTid;

typedef struct GsHitFilter
{
    uint32_t row_bits;
    uint32_t nwords; /* the leading words of a result, which hits carry */

    /* An entry with any of these bits is always listed. */
    uint32_t first_recheck_bit;
    uint32_t recheck_bits;

    uint32_t drops_null;
    uint32_t drops[GS_FILTER_VALUES / 32]; /* bit n: drop entries whose result is n */
} GsHitFilter;

/* The most entries that one hit can count.  An engine never collects from more at a time. */
#define GS_HIT_COUNT_MAX UINT32_MAX

/* Followed by GsHitFilter.nwords words. */
typedef struct GsHit
{
    GsTid tid;
    uint16_t unused;
    uint32_t count; /* of entries that every snapshot sees; 0 if the heap has to be asked */
} GsHit;

/* Consecutive entries of one segment. */
typedef struct GsEntries
{
    const uint32_t *results;
    const GsTid *tids;
    const uint8_t *tombstones; /* a bit for each entry of the segment, or NULL */
    uint32_t first;
    uint32_t count;
} GsEntries;

/*
 * A slice of the visibility map.  Only entries in heap blocks that it marks all-visible are
 * counted, so a zeroed GsVisibility has every match listed.
 */
typedef struct GsVisibility
{
    const uint8_t *map;
    uint64_t size;
    uint64_t start; /* the byte of the heap's map where this begins; those before count as set */
} GsVisibility;

typedef enum GsFate
{
    GS_DROP,
    GS_LIST,
    GS_COUNT
} GsFate;

GS_INLINE uint32_t
gs_tid_block(GsTid tid)
{
    return (uint32_t) tid.block_high << 16 | tid.block_low;
}

GS_INLINE uint64_t
gs_hit_size(const GsHitFilter *filter)
{
    return sizeof(GsHit) + sizeof(uint32_t) * filter->nwords;
}

GS_INLINE uint32_t *
gs_hit_words(GsHit *hit)
{
    return (uint32_t *) (hit + 1);
}

GS_INLINE bool
gs_has_tombstone(const uint8_t *tombstones, uint32_t entry)
{
    return tombstones != NULL && (tombstones[entry / 8] >> (entry % 8) & 1) != 0;
}

GS_INLINE uint32_t
gs_entry_word(const GsHitFilter *filter, const GsEntries *entries, uint32_t entry, uint32_t word)
{
    return gs_result_word(entries->results, filter->row_bits, entry, word);
}

GS_INLINE bool
gs_entry_needs_recheck(const GsHitFilter *filter, const GsEntries *entries, uint32_t entry)
{
    uint32_t end = filter->first_recheck_bit + filter->recheck_bits;

    for (uint32_t bit = filter->first_recheck_bit; bit < end; bit++)
        if ((gs_entry_word(filter, entries, entry, bit / 32) >> (bit % 32) & 1) != 0)
            return true;
    return false;
}

GS_INLINE bool
gs_hit_filter_drops(const GsHitFilter *filter, const GsEntries *entries, uint32_t entry,
                    uint32_t nwords)
{
    uint32_t value = gs_entry_word(filter, entries, entry, 0);

    if (value >= GS_FILTER_VALUES || (filter->drops[value / 32] >> (value % 32) & 1) == 0)
        return false;
    for (uint32_t word = 1; word < nwords; word++)
        if (gs_entry_word(filter, entries, entry, word) != 0)
            return false;
    return true;
}

/* "nwords" is the filter's, or less if the later words are known to be zero. */
GS_INLINE GsFate
gs_entry_fate(const GsHitFilter *filter, GsVisibility visibility, const GsEntries *entries,
              uint32_t entry, uint32_t nwords)
{
    uint32_t flags = entries->tids[entry].offset & GS_ENTRY_FLAGS;

    if (gs_has_tombstone(entries->tombstones, entries->first + entry))
        return GS_DROP;
    if ((flags & GS_ENTRY_OVERSIZE) != 0 || gs_entry_needs_recheck(filter, entries, entry))
        return GS_LIST;
    if (flags != 0 ? filter->drops_null != 0 : gs_hit_filter_drops(filter, entries, entry, nwords))
        return GS_DROP;

    uint32_t block = gs_tid_block(entries->tids[entry]);
    uint32_t byte = block / GS_BLOCKS_PER_MAP_BYTE;
    bool is_visible =
        byte < visibility.start ||
        (byte - visibility.start < visibility.size &&
         (visibility.map[byte - visibility.start] >> (block % GS_BLOCKS_PER_MAP_BYTE * 2) & 1) !=
             0);

    return is_visible ? GS_COUNT : GS_LIST;
}

/* Only the high bits are well mixed, so take a slot from those. */
GS_INLINE uint32_t
gs_entry_hash(const GsHitFilter *filter, const GsEntries *entries, uint32_t entry)
{
    uint32_t hash = entries->tids[entry].offset & GS_ENTRY_FLAGS;

    for (uint32_t word = 0; word < filter->nwords; word++)
        hash =
            ((hash << 5 | hash >> 27) ^ gs_entry_word(filter, entries, entry, word)) * 0x9E3779B1U;
    return hash;
}

GS_INLINE bool
gs_entries_are_alike(const GsHitFilter *filter, const GsEntries *left, uint32_t a,
                     const GsEntries *right, uint32_t b)
{
    for (uint32_t word = 0; word < filter->nwords; word++)
        if (gs_entry_word(filter, left, a, word) != gs_entry_word(filter, right, b, word))
            return false;
    return ((left->tids[a].offset ^ right->tids[b].offset) & GS_ENTRY_FLAGS) == 0;
}

GS_INLINE void
gs_write_hit(const GsHitFilter *filter, const GsEntries *entries, uint32_t entry, uint32_t count,
             GsHit *hit)
{
    hit->tid = entries->tids[entry];
    hit->unused = 0;
    hit->count = count;
    for (uint32_t word = 0; word < filter->nwords; word++)
        gs_hit_words(hit)[word] = gs_entry_word(filter, entries, entry, word);
}

/* Whether an untrusted hit filter reads only the results of this program. */
GS_EXTERN bool gs_hit_filter_is_valid(const GsHitFilter *filter, const GsProgram *program);

/* "hits" has room for one hit for each entry.  Returns how many there are. */
GS_EXTERN uint32_t gs_cpu_collect_hits(const GsHitFilter *filter, GsVisibility visibility,
                                       const GsEntries *entries, void *hits);

#endif
