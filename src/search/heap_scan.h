/* Reads a heap a page at a time, for the scans that take all of a page's visible rows at once. */
#ifndef GS_HEAP_SCAN_H
#define GS_HEAP_SCAN_H

#include "access/heapam.h"
#include "storage/bufmgr.h"

/* Moves to the next page with visible rows, which are rs_vistuples.  Returns 0 at the end. */
extern int gs_heap_next_page(HeapScanDesc scan);

/* The same for the page of the scan's current row.  The count takes in the rows up to that one. */
extern int gs_heap_rest_of_page(HeapScanDesc scan);

/* Sets all of the tuple but its table. */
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
