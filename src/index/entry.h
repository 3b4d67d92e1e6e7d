/* Entries: making one from a row, and going through a segment's one by one. */
#ifndef GS_ENTRY_H
#define GS_ENTRY_H

#include "storage/itemptr.h"

#include "index/segment.h"

typedef struct GsEntry
{
    const char *text;
    size_t length;
    GsTid tid;
} GsEntry;

/* May detoast the value into the current memory context. */
extern GsEntry gs_entry_of_row(const GsIndex *index, ItemPointer row, Datum value, bool is_null);

static inline ItemPointerData
gs_row_of_tid(GsTid tid)
{
    return (ItemPointerData){{tid.block_high, tid.block_low}, tid.offset & ~GS_ENTRY_FLAGS};
}

typedef void (*GsVisitor)(GsEntry entry, uint32 number, void *context);

/*
 * Visits the entries that have no tombstone, and returns false if the segment is replaced
 * meanwhile.  "tombstones" has room for gs_tombstones_size, and is filled in first.
 */
extern bool gs_visit_entries(const GsIndex *index, const GsSegment *segment, uint8 *tombstones,
                             GsVisitor visit, void *context);

#endif
