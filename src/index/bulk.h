/*
 * Writes the chunks of an index that is being built straight to its file.  Going through shared
 * buffers would write each page twice: first as zeros, to extend the file, and under a lock that
 * all the processes of the build need.
 *
 * No shared buffer may hold one of these pages, or it would be stale.  But gs_page_claim takes a
 * buffer for every block that it adds to the file.  So the file is extended over a segment's blocks
 * as soon as they are reserved, which leaves none of them for gs_page_claim to add.
 */
#ifndef GS_BULK_H
#define GS_BULK_H

#include "index/segment.h"

/*
 * Gives a new frozen segment one extent for its pages.  Unlike with gs_reserve_pages, any number of
 * processes may have an extent that is not published yet.
 */
extern void gs_bulk_reserve(GsIndex *index, GsHandle *handle);

/* Logs and writes a page, which is in a GsAlignedPage. */
extern void gs_bulk_write(const GsIndex *index, Page page);

/* Syncs the file.  Checkpoints know nothing of the pages that these processes wrote. */
extern void gs_bulk_finish(const GsIndex *index);

#endif
