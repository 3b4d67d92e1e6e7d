/* Rows straight from a heap's pages.  A batch keeps only their TIDs. */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "executor/heap_row.h"
#include "executor/source.h"
#include "search/heap_scan.h"

typedef struct TableSource
{
    GsSource source;
    GsHeapRow row;
    ExprState *leading;
    HeapScanDesc scan;
    int next_on_page;
    int count_on_page;
    bool has_turned_back; /* to a row, which only the scan's own position tells */
} TableSource;

static bool
next_page(TableSource *table)
{
    table->next_on_page = 0;
    table->count_on_page = gs_heap_next_page(table->scan);
    return table->count_on_page > 0;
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
    TupleDesc columns = RelationGetDescr(table->row.node->ss_currentRelation);

    for (int i = 0; i < batcher->ninputs; i++)
    {
        GsInput *input = batcher->inputs[i];
        bool is_null;

        if (unlikely(input->is_deferred[batch->side]))
        {
            gs_input_defer(input, batch->side);
            continue;
        }

        Datum value =
            heap_getattr(&table->row.tuple, ((Var *) input->subject)->varattno, columns, &is_null);

        gs_input_add(input, batch->side, value, is_null);
    }
    batch->rows++;
}

/* A parallel scan has begun already. */
static void
begin_scan(TableSource *table)
{
    const ScanState *node = table->row.node;

    if (!table->scan)
        table->scan = (HeapScanDesc) table_beginscan(node->ss_currentRelation,
                                                     node->ps.state->es_snapshot, 0, NULL);
}

/* Points row.tuple at the next row.  False at the end. */
static inline bool
move_forward(TableSource *table)
{
    HeapScanDesc scan = table->scan;

    if (unlikely(table->has_turned_back))
    {
        table->next_on_page = (int) scan->rs_cindex + 1;
        table->count_on_page = gs_heap_rest_of_page(scan);
        table->has_turned_back = false;
    }
    if (table->next_on_page == table->count_on_page && !next_page(table))
        return false;
    gs_point_at_row(&table->row.tuple, scan->rs_cbuf, scan->rs_cblock,
                    scan->rs_vistuples[table->next_on_page++]);
    return true;
}

/*
 * The same for the row before.  next_page left the scan at the end of its page, but the last row
 * taken may lie before that.
 */
static bool
move_back(TableSource *table)
{
    if (table->next_on_page < table->count_on_page)
        table->scan->rs_cindex = table->next_on_page - 1;
    table->next_on_page = table->count_on_page = 0;

    HeapTuple tuple = heap_getnext(&table->scan->rs_base, BackwardScanDirection);

    if (tuple)
        table->row.tuple = *tuple;
    table->has_turned_back = tuple != NULL;
    return tuple != NULL;
}

/* Stores the row that the scan has moved to, and tests it by the leading quals. */
static inline bool
admit_row(TableSource *table)
{
    PlanState *node = &table->row.node->ps;

    gs_heap_row_store(&table->row, table->scan->rs_cbuf);
    ResetExprContext(node->ps_ExprContext);
    if (ExecQual(table->leading, node->ps_ExprContext))
        return true;
    InstrCountFiltered1(node, 1);
    return false;
}

static bool
step(GsSource *source, ItemPointer tid)
{
    TableSource *table = (TableSource *) source;
    bool is_backward = ScanDirectionIsBackward(table->row.node->ps.state->es_direction);

    begin_scan(table);
    while (is_backward ? move_back(table) : move_forward(table))
    {
        CHECK_FOR_INTERRUPTS();
        if (admit_row(table))
        {
            *tid = table->row.tuple.t_self;
            return true;
        }
    }
    ExecClearTuple(table->row.slot);
    return false;
}

static bool
fill(GsSource *source, GsBatcher *batcher, GsBatch *batch)
{
    TableSource *table = (TableSource *) source;
    bool uses_slot = table->leading || !subjects_are_columns(batcher);

    begin_scan(table);
    while (batch->rows == 0 || !gs_batch_is_full(batcher, batch))
    {
        if (!move_forward(table))
            return false;
        if (uses_slot && !admit_row(table))
            continue;
        if (batch->rows == 0)
        {
            gs_batch_open(batcher, batch);
            gs_batch_keep_tids(batch);
        }
        batch->tids[batch->rows] = table->row.tuple.t_self;
        if (uses_slot)
            gs_batch_add_row(batcher, batch);
        else
            add_columns(table, batcher, batch);
    }
    return true;
}

static void
fetch(GsSource *source, const GsBatch *batch, uint32 row)
{
    TableSource *table = (TableSource *) source;

    gs_heap_row_fetch(&table->row, &batch->tids[row], table->scan->rs_strategy);
}

static void
finish(GsSource *source)
{
    gs_heap_row_release(&((TableSource *) source)->row);
}

static void
rescan(GsSource *source)
{
    TableSource *table = (TableSource *) source;

    gs_heap_row_release(&table->row);
    table->next_on_page = table->count_on_page = 0;
    table->has_turned_back = false;
    if (table->scan)
        table_rescan(&table->scan->rs_base, NULL);
}

static void
end(GsSource *source)
{
    TableSource *table = (TableSource *) source;

    gs_heap_row_release(&table->row);
    if (table->scan)
        table_endscan(&table->scan->rs_base);
}

static Size
shared_size(GsSource *source)
{
    const ScanState *node = ((TableSource *) source)->row.node;

    return table_parallelscan_estimate(node->ss_currentRelation, node->ps.state->es_snapshot);
}

static void
share(GsSource *source, void *memory, GsSharing step)
{
    TableSource *table = (TableSource *) source;
    Relation relation = table->row.node->ss_currentRelation;

    if (step == GS_SHARING_BEGIN)
        table_parallelscan_initialize(relation, memory, table->row.node->ps.state->es_snapshot);
    if (step == GS_SHARING_RESET)
        table_parallelscan_reinitialize(relation, memory);
    else
        table->scan = (HeapScanDesc) table_beginscan_parallel(relation, memory);
}

GsSource *
gs_table_source_create(ScanState *node, List *leading_quals)
{
    TableSource *table = palloc0(sizeof(TableSource));

    table->source = (GsSource){fill, fetch, step, finish, rescan, end, shared_size, share};
    table->row = gs_heap_row_create(node);
    table->leading = ExecInitQual(leading_quals, &node->ps);
    return &table->source;
}
