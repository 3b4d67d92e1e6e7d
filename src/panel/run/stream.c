/*
 * Runs a panel over tables with no index, a batch of heap rows at a time.  One batch is filled
 * while the GPU has the other.
 *
 * While few rows pass, a batch gathers only the columns that the filters read, and leaves the
 * others undecided.  The engines then list the rows that pass, and those are read again for a
 * second batch with all the columns.  So a rare pattern costs no more than its own text.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "panel/run/batch.h"
#include "panel/run/top.h"
#include "search/heap_scan.h"
#include "settings.h"

/* Batches gather all the columns once at least one row in this many passes. */
#define RARE_SHARE 32

/* The GPU is used for tables of this size, or once this much text has been read. */
#define BULK_TABLE_BYTES (256 << 20)
#define BULK_BYTES (8 << 20)

/* The table being streamed. */
typedef struct Source
{
    MemoryContext context;
    int table;
    HeapScanDesc scan;
    int next_on_page;
    int count_on_page;
    bool is_exhausted;
    HeapTupleData tuple;
    TupleTableSlot *slot;
    ExprState *leading;
    AttrNumber attributes[GS_PANEL_COLUMNS_MAX]; /* 0 for a column that is an expression */
    ExprState *expressions[GS_PANEL_COLUMNS_MAX];
    AttrNumber last_attribute; /* among the columns being gathered */
} Source;

typedef struct GsStream
{
    int next_table;
    Source *source;
    GsPanelBatch *batches[2]; /* the older first */
    bool gathers_all;
    bool is_bulk;
    uint64 bytes;
} GsStream;

static Source *
open_source(GsPanelScan *scan, int table)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "gpustr table", ALLOCSET_START_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    ParallelTableScanDesc shared = scan->tables[table].parallel_scan;
    Relation heap = scan->tables[table].heap;
    List *columns = gs_panel_map_columns(scan, table, scan->shape->columns);
    Source *source = palloc0(sizeof(Source));
    ListCell *cell;

    source->context = context;
    source->table = table;
    source->scan =
        (HeapScanDesc) (shared ? table_beginscan_parallel(heap, shared)
                               : table_beginscan(heap, scan->node->ps.state->es_snapshot, 0, NULL));
    source->tuple.t_tableOid = RelationGetRelid(heap);
    source->slot = table_slot_create(heap, NULL);
    source->leading = ExecInitQual(gs_panel_map_columns(scan, table, scan->leading), NULL);
    foreach(cell, columns)
        if (IsA(lfirst(cell), Var))
            source->attributes[foreach_current_index(cell)] = lfirst_node(Var, cell)->varattno;
        else
            source->expressions[foreach_current_index(cell)] = ExecInitExpr(lfirst(cell), NULL);
    MemoryContextSwitchTo(caller);

    /* How many rows pass the leading quals is not known, so they may leave little text. */
    scan->stream->is_bulk |=
        !scan->leading && (uint64) source->scan->rs_nblocks * BLCKSZ >= BULK_TABLE_BYTES;
    return source;
}

static void
close_source(GsStream *stream)
{
    Source *source = stream->source;

    stream->source = NULL;
    ExecDropSingleTupleTableSlot(source->slot);
    table_endscan(&source->scan->rs_base);
    MemoryContextDelete(source->context);
}

/* The CPU finds one needle in less time than it takes to hand the text over. */
static GsEngine
choose_engine(const GsPanelScan *scan)
{
    if (gs_engine != GS_ENGINE_AUTO)
        return gs_engine == GS_ENGINE_GPU ? GS_GPU : GS_CPU;
    if (scan->stream->is_bulk && scan->compiled->span_columns != 0)
        return GS_GPU;
    for (uint32 i = 0; scan->stream->is_bulk && i < scan->compiled->panel->ncolumns; i++)
    {
        const GsMatcher *matcher = scan->compiled->matchers[i];

        if (matcher && matcher->has_automaton && matcher->reach == GS_WHOLE_VALUE)
            return GS_GPU;
    }
    return GS_CPU;
}

static void
begin_batch(Source *source, GsPanelBatch *batch, GsEngine engine, uint64 columns)
{
    gs_panel_batch_begin(batch, source->table, engine, columns);
    source->last_attribute = 0;
    for (int i = 0; i < batch->ncolumns; i++)
        if (columns >> i & 1)
            source->last_attribute = Max(source->last_attribute, source->attributes[i]);
}

/* Adds the row in the source's slot, which is the scan tuple. */
static inline void
add_row(Source *source, GsPanelBatch *batch, ExprContext *context)
{
    TupleTableSlot *slot = source->slot;
    NullableDatum values[GS_PANEL_COLUMNS_MAX];
    MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

    slot_getsomeattrs(slot, source->last_attribute);
    for (int i = 0; i < batch->ncolumns; i++)
    {
        int attribute = source->attributes[i] - 1;

        if (!(batch->gathered >> i & 1))
            continue;
        if (attribute >= 0)
            values[i] = (NullableDatum){slot->tts_values[attribute], slot->tts_isnull[attribute]};
        else
            values[i].value = ExecEvalExpr(source->expressions[i], context, &values[i].isnull);
    }
    gs_panel_batch_add(batch, values, &slot->tts_tid);
    MemoryContextSwitchTo(caller);
}

/* Makes the next row that passes the leading quals the scan tuple. */
static inline bool
next_row(GsPanelScan *scan, Source *source, ExprContext *context)
{
    HeapScanDesc heap = source->scan;

    for (;;)
    {
        if (source->next_on_page == source->count_on_page)
        {
            source->next_on_page = 0;
            source->count_on_page = gs_heap_next_page(heap);
            source->is_exhausted = source->count_on_page == 0;
            if (source->is_exhausted)
                return false;
        }
        gs_point_at_row(&source->tuple, heap->rs_cbuf, heap->rs_cblock,
                        heap->rs_vistuples[source->next_on_page++]);
        context->ecxt_scantuple =
            ExecStoreBufferHeapTuple(&source->tuple, source->slot, heap->rs_cbuf);
        ResetExprContext(context);
        if (ExecQual(source->leading, context))
            return true;
        InstrCountFiltered1(scan->node, 1);
    }
}

/* Without a filter, all rows pass. */
static uint64
columns_to_gather(const GsPanelScan *scan)
{
    const GsCompiledPanel *compiled = scan->compiled;

    return scan->stream->gathers_all || !compiled->filters ? compiled->used_columns
                                                           : compiled->filter_columns;
}

static void
fill_and_submit(GsPanelScan *scan, GsPanelBatch **place)
{
    GsStream *stream = scan->stream;
    Source *source = stream->source;
    ExprContext *context = scan->node->ps.ps_ExprContext;

    if (source->is_exhausted || !next_row(scan, source, context))
        return;
    gs_panel_scan_bind(scan);

    GsPanelBatch *batch = *place = *place ? *place : gs_panel_batch_create(scan);

    begin_batch(source, batch, choose_engine(scan), columns_to_gather(scan));
    do
        add_row(source, batch, context);
    while (!batch->is_full && next_row(scan, source, context));
    gs_panel_batch_submit(batch, gs_top_bound(scan));
    stream->bytes += batch->piece.bytes;
    stream->is_bulk |= stream->bytes >= BULK_BYTES;
}

static uint64
finish_whole(GsPanelScan *scan, GsPanelBatch *batch)
{
    batch->is_submitted = false;
    return gs_panel_finish_piece(scan, batch->runner, &batch->piece);
}

/*
 * Runs these rows with all the columns.  They are few, so the GPU is used only under gpustr.engine
 * = gpu.
 */
static void
run_again(GsPanelScan *scan, GsPanelBatch *batch, const int64 *tids, uint32 count)
{
    Source *source = scan->stream->source;
    ExprContext *context = scan->node->ps.ps_ExprContext;

    for (uint32 next = 0; next < count;)
    {
        begin_batch(source, batch, gs_engine == GS_ENGINE_GPU ? GS_GPU : GS_CPU,
                    scan->compiled->used_columns);
        for (; next < count && !batch->is_full; next++)
        {
            ItemPointerData tid = gs_tid_of_number(tids[next]);

            if (!table_tuple_fetch_row_version(source->scan->rs_base.rs_rd, &tid, SnapshotAny,
                                               source->slot))
                elog(ERROR, "a row that a GpuStr scan has seen is gone");
            ResetExprContext(context);
            context->ecxt_scantuple = source->slot;
            add_row(source, batch, context);
        }
        gs_panel_batch_submit(batch, gs_top_bound(scan));
        (void) finish_whole(scan, batch);
    }
}

/*
 * Finishes a batch that lacks some columns.  A row that passes is listed as undecided if its
 * outputs need one of those, and the listed rows are run again with all the columns.  If the output
 * overflows, all the rows are.
 */
static uint64
finish_partial(GsPanelScan *scan, GsPanelBatch *batch)
{
    uint64 row_size = gs_listed_row_size(scan->compiled->panel);
    bool *is_listed = palloc(batch->rows);
    int64 *tids = palloc(sizeof(int64) * batch->rows);
    uint32 count = 0;
    GsPanelOutput output;

    batch->is_submitted = false;
    (void) gs_panel_runner_finish(batch->runner, &output);
    memset(is_listed, output.totals.overflows != 0, batch->rows);
    if (output.totals.overflows == 0)
    {
        for (uint64 i = 0; i < output.totals.listed; i++)
            is_listed[((GsListedRow *) (output.list + i * row_size))->row] = true;
        output.totals.listed = 0;
        (void) gs_panel_take_output(scan, batch->runner, &batch->piece, 1, output);
    }
    for (uint32 row = 0; row < batch->rows; row++)
        if (is_listed[row])
            tids[count++] = batch->columns[batch->ncolumns].numbers[row];
    run_again(scan, batch, tids, count);
    pfree(is_listed);
    pfree(tids);
    return count;
}

/*
 * Finishes a batch, and decides what the next will gather.  Once a top N has a bound, it lists few
 * rows however many pass the filters.  So if it has begun to gather all the columns, it goes on.
 */
static void
finish_batch(GsPanelScan *scan, GsPanelBatch *batch)
{
    bool is_whole = (scan->compiled->used_columns & ~batch->gathered) == 0;
    uint32 rows = batch->rows;
    uint64 passed = is_whole ? finish_whole(scan, batch) : finish_partial(scan, batch);

    scan->stream->gathers_all =
        passed * RARE_SHARE >= rows || (scan->top && scan->stream->gathers_all);
}

static bool
is_submitted(const GsPanelBatch *batch)
{
    return batch && batch->is_submitted;
}

static void
step_through_table(GsPanelScan *scan)
{
    GsStream *stream = scan->stream;
    GsPanelBatch **batches = stream->batches;

    if (!is_submitted(batches[0]))
        fill_and_submit(scan, &batches[0]);
    if (!is_submitted(batches[0]))
    {
        close_source(stream);
        return;
    }

    /* Reading the next batch is what hides the GPU's time for this one. */
    if (batches[0]->engine == GS_GPU)
        fill_and_submit(scan, &batches[1]);
    finish_batch(scan, batches[0]);
    if (is_submitted(batches[1]))
    {
        GsPanelBatch *finished = batches[0];

        batches[0] = batches[1];
        batches[1] = finished;
    }
}

bool
gs_step_through_heaps(GsPanelScan *scan)
{
    if (!scan->stream)
        scan->stream = MemoryContextAllocZero(
            AllocSetContextCreate(scan->context, "gpustr stream", ALLOCSET_DEFAULT_SIZES),
            sizeof(GsStream));

    GsStream *stream = scan->stream;
    MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(stream));

    for (; !stream->source && stream->next_table < scan->ntables; stream->next_table++)
        if (!scan->tables[stream->next_table].index)
            stream->source = open_source(scan, stream->next_table);

    bool has_table = stream->source != NULL;

    if (has_table)
        step_through_table(scan);
    MemoryContextSwitchTo(caller);
    if (!has_table)
        gs_close_heaps(scan);
    return has_table;
}

void
gs_close_heaps(GsPanelScan *scan)
{
    GsStream *stream = scan->stream;

    if (!stream)
        return;
    scan->stream = NULL;
    if (stream->source)
        close_source(stream);
    MemoryContextDelete(GetMemoryChunkContext(stream));
}
