/*
 * Lists an index's segments for a search, without reading every header.
 *
 * A process remembers the headers of sealed segments.  They stay true for as long as the metapage
 * has the same edition (format.h), so only the open tail and new slots are read each time.
 */
#ifndef GS_LISTING_H
#define GS_LISTING_H

#include "index/segment.h"

typedef struct GsListing
{
    GsSegmentId edition;
    uint32 nslots;
    bool was_remembered;

    /*
     * One for each slot.  Only the summaries of the index's own columns mean anything.  The caller
     * may point these elsewhere.
     */
    const GsSegment **segments;
} GsListing;

/*
 * Fixes the set of entries that a search will see: all that the index had when it was opened, and
 * perhaps some later ones.  The listing lasts as long as the current memory context.
 */
extern GsListing gs_list_segments(const GsIndex *index);

/*
 * Whether, as of now, no listed segment has been replaced or has gained a tombstone.  For one that
 * was listed with no dead entries, that is as good as reading its tombstones.
 */
extern bool gs_listing_is_current(const GsListing *listing, const GsIndex *index);

/* What is in a slot now, in the given memory context. */
extern const GsSegment *gs_relist_segment(const GsIndex *index, uint32 slot, MemoryContext context);

#endif
