/* Fetches heap rows by TID, keeping one page pinned at a time. */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/rel.h"

#include "executor/heap_row.h"
#include "search/heap_scan.h"

GsHeapRow
gs_heap_row_create(ScanState *node)
{
    Relation table = node->ss_currentRelation;
    TupleTableSlot *slot =
        ExecInitExtraTupleSlot(node->ps.state, RelationGetDescr(table), &TTSOpsBufferHeapTuple);

    return (GsHeapRow){node, slot, InvalidBuffer, {.t_tableOid = RelationGetRelid(table)}};
}

void
gs_heap_row_store(GsHeapRow *row, Buffer buffer)
{
    row->node->ps.ps_ExprContext->ecxt_scantuple =
        ExecStoreBufferHeapTuple(&row->tuple, row->slot, buffer);
}

void
gs_heap_row_release(GsHeapRow *row)
{
    if (BufferIsValid(row->pinned))
        ReleaseBuffer(row->pinned);
    row->pinned = InvalidBuffer;
    ExecClearTuple(row->slot);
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
    gs_point_at_row(&row->tuple, row->pinned, block, ItemPointerGetOffsetNumber(tid));
    gs_heap_row_store(row, row->pinned);
}
