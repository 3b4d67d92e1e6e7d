/* Goes through a segment's entries that have no tombstone, one by one. */
#ifndef GS_VISIT_H
#define GS_VISIT_H

#include "index/segment.h"

typedef void (*GsEntryVisitor)(const GsEntry *entry, void *context);
typedef void (*GsTidVisitor)(GsTid tid, uint32 entry, void *context);

/* These return false, having visited nothing, if the segment has been replaced. */
extern bool gs_visit_entries(const GsIndex *index, const GsSegment *segment, GsEntryVisitor visit,
                             void *context);

/* Reads no values.  "tombstones" has room for gs_tombstones_size, and is filled in first. */
extern bool gs_visit_tids(const GsIndex *index, const GsSegment *segment, uint8 *tombstones,
                          GsTidVisitor visit, void *context);

/*
 * For VACUUM.  No one else replaces segments, so if this one has been replaced that is an internal
 * error, which gs_segment_was_replaced raises.
 */
extern void gs_visit_own_entries(const GsIndex *index, const GsSegment *segment,
                                 GsEntryVisitor visit, void *context);
extern void gs_segment_was_replaced(const GsIndex *index);

#endif
