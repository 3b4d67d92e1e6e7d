#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"

#include "executor/heap_row.h"

GsHeapRow
gs_heap_row_create(ScanState *node)
{
    Relation table = node->ss_currentRelation;

    ExecInitScanTupleSlot(node->ps.state, node, RelationGetDescr(table),
                          table_slot_callbacks(table));
    return (GsHeapRow){node, InvalidBuffer, {.t_tableOid = RelationGetRelid(table)}};
}

void
gs_heap_row_store(GsHeapRow *row, Buffer buffer)
{
    row->node->ps.ps_ExprContext->ecxt_scantuple =
        ExecStoreBufferHeapTuple(&row->tuple, row->node->ss_ScanTupleSlot, buffer);
}

void
gs_heap_row_release(GsHeapRow *row)
{
    if (BufferIsValid(row->pinned))
        ReleaseBuffer(row->pinned);
    row->pinned = InvalidBuffer;
    ExecClearTuple(row->node->ss_ScanTupleSlot);
}

void
gs_heap_row_fetch(GsHeapRow *row, ItemPointer tid, BufferAccessStrategy strategy)
{
    BlockNumber block = ItemPointerGetBlockNumber(tid);

    if (!BufferIsValid(row->pinned) || BufferGetBlockNumber(row->pinned) != block)
    {
        gs_heap_row_release(row);
        row->pinned = ReadBufferExtended(row->node->ss_currentRelation, MAIN_FORKNUM, block,
                                         RBM_NORMAL, strategy);

        /* Waits out any pruning that began before our pin.  None can begin after it. */
        LockBuffer(row->pinned, BUFFER_LOCK_SHARE);
        LockBuffer(row->pinned, BUFFER_LOCK_UNLOCK);
    }
    gs_heap_row_point(row, row->pinned, block, ItemPointerGetOffsetNumber(tid));
    gs_heap_row_store(row, row->pinned);
}
