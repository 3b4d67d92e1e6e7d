/* Reading the rows of a tail.  These return false if it has been replaced. */
#ifndef GS_TAIL_H
#define GS_TAIL_H

#include "engine/column.h"
#include "index/segment.h"

/*
 * Where reading goes on: the next entry, and the page in which the entry before it ends.  The first
 * entry is in page 0.
 */
typedef struct GsPosition
{
    uint32 page;
    uint32 entry;
} GsPosition;

/* Where rows are read to. */
typedef struct GsRowBuffer
{
    GsColumn *texts[GS_COLUMNS_MAX]; /* NULL for a column whose strings are not wanted */
    uint64 capacities[GS_COLUMNS_MAX];
    char *records;
    uint32 max_rows;
} GsRowBuffer;

extern bool gs_tail_seek(const GsHandle *tail, uint32 entry, GsPosition *position);

/* Replaces the buffer's contents with the next entries: at least one, and about "pages" of them. */
extern bool gs_tail_read(const GsHandle *tail, GsPosition *position, uint32 pages,
                         const GsRowBuffer *into);

/* Gives each record's TID with one column's flags. */
extern void gs_tids_of_records(const GsIndex *index, const char *records, uint32 count, int column,
                               GsTid *tids);

#endif
