/*
 * Rows straight from a heap's pages.
 *
 * A batch keeps only its rows' TIDs and holds no pin, so it neither blocks vacuum nor escapes the
 * scan's ring of buffers.  A row that is wanted after all is read again.  It cannot have gone,
 * because our snapshot sees it.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"

#include "executor/source.h"

typedef struct TableSource
{
    GsSource source;
    ScanState *node;
    ExprState *leading;
    HeapScanDesc scan;
    int next_on_page;
    int count_on_page;
    Buffer fetched; /* pinned: the page of the last row fetched */
    HeapTupleData tuple;
} TableSource;

/* heap_getnext checks the visibility of a whole page at once.  We then take all of its rows. */
static bool
next_page(TableSource *table)
{
    HeapScanDesc scan = table->scan;

    CHECK_FOR_INTERRUPTS();
    if (!heap_getnext(&scan->rs_base, ForwardScanDirection))
        return false;
    if (!(scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE))
        elog(ERROR, "GpuStrScan needs an MVCC snapshot");
    table->next_on_page = 0;
    table->count_on_page = (int) scan->rs_ntuples;
    scan->rs_cindex = scan->rs_ntuples - 1;
    for (int i = 1; i < table->count_on_page; i++)
        pgstat_count_heap_getnext(scan->rs_base.rs_rd);

    /* Rows lie from the page's end downwards, which the processor is slow to notice. */
    const char *page = BufferGetPage(scan->rs_cbuf);

    for (int offset = BLCKSZ - 64; offset >= ((PageHeader) page)->pd_upper; offset -= 64)
        __builtin_prefetch(page + offset);
    return true;
}

static void
point_at_row(TableSource *table, Buffer buffer, BlockNumber block, OffsetNumber offset)
{
    Page page = BufferGetPage(buffer);
    ItemId item = PageGetItemId(page, offset);

    table->tuple.t_data = (HeapTupleHeader) PageGetItem(page, item);
    table->tuple.t_len = ItemIdGetLength(item);
    ItemPointerSet(&table->tuple.t_self, block, offset);
}

static void
store_row(TableSource *table, Buffer buffer)
{
    table->node->ps.ps_ExprContext->ecxt_scantuple =
        ExecStoreBufferHeapTuple(&table->tuple, table->node->ss_ScanTupleSlot, buffer);
}

static bool
subjects_are_columns(const GsBatcher *batcher)
{
    for (int i = 0; i < batcher->ninputs; i++)
        if (!IsA(batcher->inputs[i]->subject, Var))
            return false;
    return true;
}

static void
add_columns(TableSource *table, GsBatcher *batcher, GsBatch *batch)
{
    TupleDesc columns = RelationGetDescr(table->node->ss_currentRelation);

    for (int i = 0; i < batcher->ninputs; i++)
    {
        GsInput *input = batcher->inputs[i];
        bool is_null;
        Datum value =
            heap_getattr(&table->tuple, ((Var *) input->subject)->varattno, columns, &is_null);

        gs_input_add(input, batch->side, value, is_null);
    }
    batch->rows++;
}

static bool
fill(GsSource *source, GsBatcher *batcher, GsBatch *batch)
{
    TableSource *table = (TableSource *) source;
    ScanState *node = table->node;
    bool uses_slot = table->leading || !subjects_are_columns(batcher);

    if (!table->scan)
        table->scan = (HeapScanDesc) table_beginscan(node->ss_currentRelation,
                                                     node->ps.state->es_snapshot, 0, NULL);
    while (batch->rows == 0 || !gs_batch_is_full(batcher, batch))
    {
        HeapScanDesc scan = table->scan;

        if (table->next_on_page == table->count_on_page && !next_page(table))
            return false;
        point_at_row(table, scan->rs_cbuf, scan->rs_cblock,
                     scan->rs_vistuples[table->next_on_page++]);
        if (uses_slot)
        {
            ResetExprContext(node->ps.ps_ExprContext);
            store_row(table, scan->rs_cbuf);
            if (!ExecQual(table->leading, node->ps.ps_ExprContext))
            {
                InstrCountFiltered1(node, 1);
                continue;
            }
        }
        if (batch->rows == 0)
        {
            gs_batch_open(batcher, batch);
            batch->kept =
                MemoryContextAlloc(batch->context, sizeof(ItemPointerData) * batch->max_rows);
        }
        ((ItemPointer) batch->kept)[batch->rows] = table->tuple.t_self;
        if (uses_slot)
            gs_batch_add_row(batcher, batch);
        else
            add_columns(table, batcher, batch);
    }
    return true;
}

static void
release_fetched(TableSource *table)
{
    if (BufferIsValid(table->fetched))
        ReleaseBuffer(table->fetched);
    table->fetched = InvalidBuffer;
}

static void
fetch(GsSource *source, const GsBatch *batch, uint32 row)
{
    TableSource *table = (TableSource *) source;
    ItemPointer tid = (ItemPointer) batch->kept + row;
    BlockNumber block = ItemPointerGetBlockNumber(tid);

    if (!BufferIsValid(table->fetched) || BufferGetBlockNumber(table->fetched) != block)
    {
        release_fetched(table);
        table->fetched = ReadBufferExtended(table->node->ss_currentRelation, MAIN_FORKNUM, block,
                                            RBM_NORMAL, table->scan->rs_strategy);

        /* Waits out any pruning that began before our pin.  None can begin after it. */
        LockBuffer(table->fetched, BUFFER_LOCK_SHARE);
        LockBuffer(table->fetched, BUFFER_LOCK_UNLOCK);
    }
    point_at_row(table, table->fetched, block, ItemPointerGetOffsetNumber(tid));
    store_row(table, table->fetched);
}

static void
rescan(GsSource *source)
{
    TableSource *table = (TableSource *) source;

    release_fetched(table);
    table->next_on_page = table->count_on_page = 0;
    if (table->scan)
        table_rescan(&table->scan->rs_base, NULL);
    ExecClearTuple(table->node->ss_ScanTupleSlot);
}

static void
end(GsSource *source)
{
    TableSource *table = (TableSource *) source;

    release_fetched(table);
    if (table->scan)
        table_endscan(&table->scan->rs_base);
}

GsSource *
gs_table_source_create(ScanState *node, List *leading_quals)
{
    TableSource *table = palloc0(sizeof(TableSource));
    Relation relation = node->ss_currentRelation;

    ExecInitScanTupleSlot(node->ps.state, node, RelationGetDescr(relation),
                          table_slot_callbacks(relation));
    table->source = (GsSource){fill, fetch, rescan, end};
    table->node = node;
    table->leading = ExecInitQual(leading_quals, &node->ps);
    table->tuple.t_tableOid = RelationGetRelid(relation);
    return &table->source;
}

void
gs_table_source_share(GsSource *source, ParallelTableScanDesc shared)
{
    TableSource *table = (TableSource *) source;

    table->scan = (HeapScanDesc) table_beginscan_parallel(table->node->ss_currentRelation, shared);
}
