/* Reads a heap a page at a time, for the scans that take all of a page's visible rows at once. */
#ifndef GS_HEAP_SCAN_H
#define GS_HEAP_SCAN_H

#include "access/heapam.h"
#include "storage/bufmgr.h"

/* Moves to the next page with visible rows, which are rs_vistuples.  Returns 0 at the end. */
extern int gs_heap_next_page(HeapScanDesc scan);

/*
 * For a scan that has been returning rows one by one: moves it to the last row of its current page,
 * so that the caller can take the rest from rs_vistuples.  Returns the number of all the page's
 * visible rows, including those that were returned already.
 */
extern int gs_heap_rest_of_page(HeapScanDesc scan);

/* Sets all the fields of the tuple except t_tableOid. */
static inline void
gs_point_at_row(HeapTuple tuple, Buffer buffer, BlockNumber block, OffsetNumber offset)
{
    Page page = BufferGetPage(buffer);
    ItemId item = PageGetItemId(page, offset);

    tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
    tuple->t_len = ItemIdGetLength(item);
    ItemPointerSet(&tuple->t_self, block, offset);
}

#endif
