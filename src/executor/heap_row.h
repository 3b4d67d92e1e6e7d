/*
 * Brings back a heap row whose TID a batch kept.  The batch holds no pin, so it does not block
 * vacuum.  The row cannot have gone, because our snapshot sees it.
 */
#ifndef GS_HEAP_ROW_H
#define GS_HEAP_ROW_H

#include "nodes/execnodes.h"
#include "storage/bufmgr.h"

typedef struct GsHeapRow
{
    ScanState *node;
    TupleTableSlot *slot;
    Buffer pinned; /* the page of the last row fetched */
    HeapTupleData tuple;
} GsHeapRow;

extern GsHeapRow gs_heap_row_create(ScanState *node);

extern void gs_heap_row_fetch(GsHeapRow *row, ItemPointer tid, BufferAccessStrategy strategy);

/* Makes row->tuple, which is in this buffer, the one that the node's expressions see. */
extern void gs_heap_row_store(GsHeapRow *row, Buffer buffer);

extern void gs_heap_row_release(GsHeapRow *row);

#endif
