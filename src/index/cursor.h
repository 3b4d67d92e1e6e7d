/* Reads one string column of a segment, a part at a time, as plain text with a TID for each row. */
#ifndef GS_CURSOR_H
#define GS_CURSOR_H

#include "engine/column.h"
#include "index/segment.h"

typedef struct GsCursor GsCursor;

/* Where entries are read to. */
typedef struct GsEntryBuffer
{
    GsColumn *column; /* whose text is followed by GS_COLUMN_PADDING */
    uint64 capacity;  /* for text: at least gs_read_capacity, or else the column's text_size */
    GsTid *tids;
    uint32 max_rows;
} GsEntryBuffer;

/* The most text that reading this many pages of any segment can yield. */
extern uint64 gs_read_capacity(const GsIndex *index, uint32 pages);

/* "first_entry" is 0 for a frozen segment.  NULL if the segment has been replaced. */
extern GsCursor *gs_cursor_open(const GsIndex *index, const GsSegment *segment, int column,
                                uint32 first_entry);

/*
 * Replaces the buffer's contents with the next entries: at least one, and about "pages" of them.
 * False if the segment has been replaced.
 */
extern bool gs_cursor_read(GsCursor *cursor, uint32 pages, GsEntryBuffer into);

extern void gs_cursor_close(GsCursor *cursor);

#endif
