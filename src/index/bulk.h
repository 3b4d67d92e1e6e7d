/*
 * Writes the chunks of an index that is being built straight to its file.  Shared buffers would
 * write each page twice, first as zeros and under a lock that all the processes need.
 *
 * No buffer may hold one of these pages, or it would be stale.  gs_page_claim reads every block by
 * which it extends the file, so the file is extended over a segment's blocks as they are reserved.
 */
#ifndef GS_BULK_H
#define GS_BULK_H

#include "index/segment.h"

/* Gives a new frozen segment the extent for its pages.  Any number of processes may have one. */
extern void gs_bulk_reserve(GsIndex *index, GsHandle *handle);

/* Logs and writes a page, which is in a GsAlignedPage. */
extern void gs_bulk_write(const GsIndex *index, Page page);

/* Makes durable what all the processes wrote.  A checkpoint knows nothing of it. */
extern void gs_bulk_finish(const GsIndex *index);

#endif
