/*
 * Reading segments.  A reader holds no pin or lock between pages, since on a standby those would
 * not stop replay.  It finds out from the pages' stamps that compaction has replaced its segment.
 *
 * Locks are taken in this order: the metapage, a header, that slot's other pages.
 */
#ifndef GS_SEGMENT_H
#define GS_SEGMENT_H

#include "engine/column.h"
#include "engine/panel_cpu.h"
#include "index/page.h"

/* A segment as it was at one moment.  Entries added later are not part of it. */
typedef struct GsSegment
{
    uint32 slot;
    GsSegmentId id;
    GsHeader header;
    BlockNumber first_block; /* its rows are in this range of the heap */
    BlockNumber last_block;
} GsSegment;

/*
 * What a column of a segment holds, dead entries included.  The bounds are those of the known
 * values: for floats as gs_float_order(bits, false), and for strings the widest possible.
 */
typedef struct GsSummary
{
    int64 least;
    int64 most;
    bool has_value;
    bool has_null;
    bool has_undecided;
} GsSummary;

extern GsSummary gs_segment_summary(const GsSegment *segment, int column);

/* Where reading goes on.  Unless it is the first, the entry before this one ends in that page. */
typedef struct GsPosition
{
    uint32 page;
    uint32 entry;
} GsPosition;

/* Returns the slot's header locked.  header.entries may lag; gs_last_page_lock corrects it. */
extern Buffer gs_header_lock(const GsIndex *index, uint32 slot, int mode, GsSegment *segment);
extern Buffer gs_last_page_lock(const GsIndex *index, GsSegment *segment, int mode);

extern GsSegment gs_segment_read(const GsIndex *index, uint32 slot);

/* The most text that this segment can hold, with the terminators. */
extern uint64 gs_segment_text_max(const GsSegment *segment);

/* The most text that reading this many pages of any segment can yield. */
extern uint64 gs_read_capacity(const GsIndex *index, uint32 pages);

/* Where entries are read to. */
typedef struct GsEntryBuffer
{
    GsColumn *column;
    uint64 capacity; /* for text: at least gs_read_capacity, or else gs_segment_text_max */
    GsTid *tids;
    uint32 max_rows;
} GsEntryBuffer;

/*
 * Replaces the buffer's contents with the next entries: at least one, and about "pages" of them.
 * False if the segment has been replaced.
 */
extern bool gs_read_entries(const GsIndex *index, const GsSegment *segment, GsPosition *position,
                            uint32 pages, GsEntryBuffer into);

/* The size of a bitmap with a bit for each of the segment's entries, in whole pages. */
extern size_t gs_tombstones_size(const GsSegment *segment);

/*
 * Reads the tombstones as they are now, and sets *any.  Leaves the bitmap alone if there are none.
 * False if the segment has been replaced.
 */
extern bool gs_read_tombstones(const GsIndex *index, const GsSegment *segment, uint8 *bitmap,
                               bool *any);

/* "wanted" has a bit for each column, and bit GS_TIDS_IMAGE for the TIDs. */
extern uint64 gs_images_size_max(const GsIndex *index, const GsSegment *segment, uint64 wanted,
                                 uint32 first_entry);

/*
 * Reads the entries from first_entry on, which is 0 for a frozen segment, and sets images[n] for
 * each n that is wanted.  "memory" is aligned to GS_JOB_ALIGN.  False if the segment was replaced.
 */
extern bool gs_read_images(const GsIndex *index, const GsSegment *segment, uint64 wanted,
                           uint32 first_entry, void *memory, GsPlacedImage *images);

#endif
