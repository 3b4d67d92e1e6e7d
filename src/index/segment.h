/*
 * Access to a slot's header, and through it to the pages of its segment.
 *
 * VACUUM may replace a segment while it is being read.  A reader does not try to prevent that, and
 * holds no pin or lock between pages, since on a standby those would not stop replay.  It finds out
 * from the pages' stamps, and the functions that read a segment then report that it has been
 * "replaced".  The caller starts again with the slot's new segment.
 *
 * Locks are taken in this order: the metapage, a header, that slot's other pages.
 */
#ifndef GS_SEGMENT_H
#define GS_SEGMENT_H

#include "index/page.h"

/* A segment as it was at one moment.  Entries added later are not part of it. */
typedef struct GsSegment
{
    uint32 slot;
    GsSegmentId id;
    GsHeader header;
    BlockNumber first_block; /* its rows are in this range of the heap */
    BlockNumber last_block;
    uint32 labelled;    /* a bit for each column that is stored as labels */
    uint32 coded;       /* and as codes */
    uint32 plain_pages; /* its size if no column were coded; 0 in a tail */
    GsColumnSummary columns[GS_COLUMNS_MAX];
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

extern GsSegment gs_segment_read(const GsIndex *index, uint32 slot);
extern GsSummary gs_segment_summary(const GsSegment *segment, int column);

static inline bool
gs_is_same_segment(const GsSegment *a, const GsSegment *b)
{
    return gs_is_same_id(a->id, b->id);
}

static inline uint64
gs_segment_birth(const GsSegment *segment)
{
    return segment->id.halves[0];
}

/* Its size before compression, which is a better measure of the work of searching it. */
static inline uint32
gs_plain_pages(const GsSegment *segment)
{
    return Max(segment->header.pages, segment->plain_pages);
}

/* The size of a bitmap with a bit for each of the segment's entries, in whole pages. */
extern size_t gs_tombstones_size(const GsSegment *segment);

/*
 * Reads the tombstones as they are now, and sets *any.  Leaves the bitmap alone if there are none.
 * False if the segment has been replaced.
 */
extern bool gs_read_tombstones(const GsIndex *index, const GsSegment *segment, uint8 *bitmap,
                               bool *any);

/* The rest is for the other files of this folder. */

/* A segment with where its pages are: all that its header page says. */
typedef struct GsHandle
{
    const GsIndex *index;
    GsSegment segment;
    BlockNumber tombstones[GS_TOMBSTONE_PAGES_MAX]; /* 0 for a page that is not written yet */
    GsExtent extents[GS_EXTENTS_MAX];
    GsChunk chunks[GS_CHUNKS_MAX];
} GsHandle;

/* Makes an empty tail with a new id, and no slot or pages yet. */
extern void gs_handle_create(GsHandle *handle, const GsIndex *index);

/* For reading a segment's pages.  False if it has been replaced. */
extern bool gs_handle_open(GsHandle *handle, const GsIndex *index, const GsSegment *segment);

extern BlockNumber gs_header_block(const GsIndex *index, uint32 slot);

/* Reports damage that no one page is to blame for. */
extern void gs_segment_damaged(const GsHandle *handle, const char *what) __attribute__((noreturn));

/*
 * Returns the slot's header locked, and loads it into the handle.  For an open tail, the count of
 * entries and the summaries are out of date until gs_catch_up is called.
 */
extern Buffer gs_header_lock(GsHandle *handle, const GsIndex *index, uint32 slot, int mode);
extern void gs_header_store(GenericXLogState *record, Buffer buffer, const GsHandle *handle);

/*
 * These are for an open tail that has pages, and whose header the caller has locked.  gs_catch_up
 * adds to the handle the entries of the last page that the header does not count yet.
 */
extern Buffer gs_last_page_lock(const GsHandle *handle, int mode);
extern void gs_catch_up(GsHandle *handle, Page last);

/* Counts an entry, and widens the summaries to cover it. */
extern void gs_note_entry(const GsIndex *index, GsSegment *segment, const GsEntry *entry);

/* The pages that its extents have room for, and the block of one of them. */
extern uint32 gs_reserved_pages(const GsHandle *handle);
extern BlockNumber gs_data_block(const GsHandle *handle, uint32 page);

/*
 * Returns a data page share-locked and verified, as by gs_page_is_sound, or InvalidBuffer if the
 * segment has been replaced.  The caller holds no other lock.
 */
extern Buffer gs_data_page_lock(const GsHandle *handle, uint32 page, bool with_body);

#endif
