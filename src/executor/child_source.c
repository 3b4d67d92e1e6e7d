/* Rows from a child plan.  A batch keeps a copy of them, if it could ever be asked for one. */
#include "postgres.h"

#include "access/relscan.h"
#include "executor/executor.h"
#include "utils/datum.h"

#include "executor/columns.h"
#include "executor/source.h"

typedef struct ChildSource
{
    GsSource source;
    PlanState *node;
    PlanState *child;
    const ScanState *scan; /* of the table whose rows the child passes on one by one, if any */
    bool needs_rows;
    TupleTableSlot *slot; /* for a kept row */
} ChildSource;

/* The scan that WHERE CURRENT OF would find below this node, were the batch node not in its way. */
static const ScanState *
find_scan(const PlanState *node)
{
    switch (nodeTag(node))
    {
        case T_SubqueryScanState:
            return find_scan(((const SubqueryScanState *) node)->subplan);
        case T_ResultState:
        case T_LimitState:
            return outerPlanState(node) ? find_scan(outerPlanState(node)) : NULL;
        case T_SeqScanState:
        case T_SampleScanState:
        case T_IndexScanState:
        case T_IndexOnlyScanState:
        case T_BitmapHeapScanState:
        case T_TidScanState:
        case T_TidRangeScanState:
        case T_CustomScanState:
            return ((const ScanState *) node)->ss_currentRelation ? (const ScanState *) node : NULL;
        default:
            return NULL;
    }
}

static ItemPointerData
position_of(const ScanState *scan)
{
    return IsA(scan, IndexOnlyScanState)
               ? ((const IndexOnlyScanState *) scan)->ioss_ScanDesc->xs_heaptid
               : scan->ss_ScanTupleSlot->tts_tid;
}

/* The values of one row, and after them its null flags. */
static Datum *
copy_row(TupleTableSlot *slot, GsBatch *batch)
{
    MemoryContext caller = MemoryContextSwitchTo(batch->context);
    int count = slot->tts_tupleDescriptor->natts;
    Datum *values = palloc((sizeof(Datum) + sizeof(bool)) * count);

    slot_getallattrs(slot);
    memcpy(values + count, slot->tts_isnull, sizeof(bool) * count);
    for (int i = 0; i < count; i++)
    {
        Form_pg_attribute column = TupleDescAttr(slot->tts_tupleDescriptor, i);

        values[i] = slot->tts_values[i];
        if (!column->attbyval && !slot->tts_isnull[i])
        {
            values[i] = datumCopy(values[i], false, column->attlen);
            batch->other_bytes += datumGetSize(values[i], false, column->attlen);
        }
    }
    batch->other_bytes += sizeof(Datum) * count;
    MemoryContextSwitchTo(caller);
    return values;
}

static bool
step(GsSource *base, ItemPointer tid)
{
    ChildSource *source = (ChildSource *) base;
    TupleTableSlot *slot = ExecProcNode(source->child);

    if (TupIsNull(slot))
        return false;
    if (source->scan)
        *tid = position_of(source->scan);
    ResetExprContext(source->node->ps_ExprContext);
    source->node->ps_ExprContext->ecxt_scantuple = slot;
    return true;
}

static bool
fill(GsSource *base, GsBatcher *batcher, GsBatch *batch)
{
    ChildSource *source = (ChildSource *) base;
    ExprContext *context = source->node->ps_ExprContext;
    ItemPointerData tid = {0};

    while (batch->rows == 0 || !gs_batch_is_full(batcher, batch))
    {
        if (!step(base, &tid))
            return false;
        if (batch->rows == 0)
        {
            gs_batch_open(batcher, batch);
            if (source->needs_rows || batcher->may_recheck)
                batch->copies =
                    MemoryContextAlloc(batch->context, sizeof(Datum *) * batch->max_rows);
            if (source->scan)
                gs_batch_keep_tids(batch);
        }
        if (batch->copies)
            batch->copies[batch->rows] = copy_row(context->ecxt_scantuple, batch);
        if (batch->tids)
            batch->tids[batch->rows] = tid;
        gs_batch_add_row(batcher, batch);
    }
    return true;
}

static void
fetch(GsSource *base, const GsBatch *batch, uint32 row)
{
    ChildSource *source = (ChildSource *) base;
    TupleTableSlot *slot = ExecClearTuple(source->slot);
    const Datum *values = batch->copies[row];
    int count = slot->tts_tupleDescriptor->natts;

    memcpy(slot->tts_values, values, sizeof(Datum) * count);
    memcpy(slot->tts_isnull, values + count, sizeof(bool) * count);
    source->node->ps_ExprContext->ecxt_scantuple = ExecStoreVirtualTuple(slot);
}

static void
rescan(GsSource *base)
{
    gs_rescan_child(((ChildSource *) base)->node, ((ChildSource *) base)->child);
}

static void
end(GsSource *base)
{
    ExecEndNode(((ChildSource *) base)->child);
}

GsSource *
gs_child_source_create(CustomScanState *node, int eflags, bool needs_rows)
{
    ChildSource *source = palloc(sizeof(ChildSource));
    EState *estate = node->ss.ps.state;
    PlanState *child =
        ExecInitNode(linitial(((CustomScan *) node->ss.ps.plan)->custom_plans), estate, eflags);

    *source =
        (ChildSource){{.fill = fill, .fetch = fetch, .step = step, .rescan = rescan, .end = end},
                      &node->ss.ps,
                      child,
                      find_scan(child),
                      needs_rows,
                      ExecInitExtraTupleSlot(estate, ExecGetResultType(child), &TTSOpsVirtual)};
    node->custom_ps = list_make1(child);
    node->ss.ss_currentRelation = source->scan ? source->scan->ss_currentRelation : NULL;
    return &source->source;
}
