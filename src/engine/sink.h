/*
 * Which rows a panel runs, and what becomes of their outputs: whether they are listed, and what
 * they add to a cell.  This is the code of both engines.
 */
#ifndef GS_SINK_H
#define GS_SINK_H

#include "engine/view.h"

GS_INLINE bool
gs_span_skips(const GsRowSpan *span, const uint8_t *buffer, uint32_t row)
{
    uint64_t bit = (uint64_t) span->first_skip_bit + row;

    return span->skips_offset != 0 && (buffer[span->skips_offset + bit / 8] >> (bit % 8) & 1) != 0;
}

/* GS_ROW_UNSEEN, or 0.  A block that the map does not cover is not all-visible. */
GS_INLINE uint32_t
gs_span_visibility(const GsRowSpan *span, const uint8_t *buffer, const GsView *tids, uint32_t row)
{
    if (span->is_all_visible != 0)
        return 0;

    uint64_t block = ((uint64_t) gs_view_tid(tids, row) >> 16) - span->first_block;
    uint64_t byte = block / GS_BLOCKS_PER_MAP_BYTE;
    bool is_visible =
        byte < span->map_size &&
        (buffer[span->map_offset + byte] >> (block % GS_BLOCKS_PER_MAP_BYTE * 2) & 1) != 0;

    return is_visible ? 0 : GS_ROW_UNSEEN;
}

/* Whether a row with these keys and flags belongs in the list of GS_SINK_TOP. */
GS_INLINE bool
gs_is_within_bound(const GsPanelJob *job, const int64_t *keys, uint32_t nkeys, uint32_t flags)
{
    if (job->has_bound == 0 || (flags & GS_ROW_UNRANKED) != 0)
        return true;
    for (uint32_t key = 0; key < nkeys; key++)
        if (keys[key] != job->bound[key])
            return keys[key] < job->bound[key];
    return job->has_bound == 1;
}

/* "keys" are read only for GS_SINK_TOP. */
GS_INLINE void
gs_write_listed_row(const GsPanel *panel, void *list, uint64_t position, GsListedRow row,
                    const int64_t *keys)
{
    GsListedRow *place = (GsListedRow *) ((char *) list + position * gs_listed_row_size(panel));

    *place = row;
    for (uint32_t key = 0; panel->sink == GS_SINK_TOP && key < panel->nkeys; key++)
        ((int64_t *) (place + 1))[key] = keys[key];
}

/* A word of a cell that has no rows yet.  "head" is its word of NULL bits, and then its keys. */
GS_INLINE int64_t
gs_new_cell_word(const GsPanel *panel, const int64_t *head, uint32_t word)
{
    if (word <= panel->nkeys)
        return head[word];
    return gs_accumulator_start(panel->accumulators[word - 1 - panel->nkeys].kind);
}

/* An accumulator that has taken in one output, ready for gs_accumulator_merge. */
GS_INLINE int64_t
gs_accumulator_of(uint32_t kind, int64_t bits, bool is_null)
{
    if (is_null)
        return gs_accumulator_start(kind);
    if (kind == GS_COUNT_VALUES)
        return 1;
    if (kind == GS_SUM_LOW)
        return bits & UINT32_MAX;
    return kind == GS_SUM_HIGH ? bits >> 32 : bits;
}

/* Only the high bits are well mixed, so take a slot from those. */
GS_INLINE uint64_t
gs_hash_word(uint64_t hash, uint64_t word)
{
    hash ^= word;
    return (hash ^ hash >> 32) * 0x9E3779B97F4A7C15ULL;
}

GS_INLINE uint32_t
gs_hash_head(const int64_t *head, uint32_t nkeys)
{
    uint64_t hash = (uint64_t) head[0];

    for (uint32_t key = 1; key <= nkeys; key++)
        hash = gs_hash_word(hash, (uint64_t) head[key]);
    return (uint32_t) (gs_hash_word(hash, 0) >> 32);
}

#endif
