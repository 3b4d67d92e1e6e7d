/*
 * Partitions can differ in the order of their columns, so the expressions are prepared for one
 * table at a time.  They have no subqueries, and so need no plan node as their parent.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/tlist.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "expression/recheck.h"
#include "expression/stand_in.h"
#include "panel/run/reader.h"

typedef struct GsRowReader
{
    MemoryContext context;
    int table;
    Relation heap;
    IndexFetchTableData *fetch; /* NULL if the table is streamed */
    TupleTableSlot *slot;
    ExprState *quals;
    ExprState *residuals;
    ProjectionInfo *projection;
} GsRowReader;

void
gs_close_reader(GsPanelScan *scan)
{
    GsRowReader *reader = scan->reader;

    if (!reader)
        return;
    scan->reader = NULL;
    ExecClearTuple(scan->node->ps.ps_ResultTupleSlot);
    ExecDropSingleTupleTableSlot(reader->slot);
    if (reader->fetch)
        table_index_fetch_end(reader->fetch);
    MemoryContextDelete(reader->context);
}

ProjectionInfo *
gs_panel_projection(const GsPanelScan *scan, List *outputs)
{
    const PlanState *node = &scan->node->ps;
    List *entries = NIL;
    ListCell *cell;

    foreach(cell, outputs)
        entries = lappend(entries, makeTargetEntry(lfirst(cell),
                                                   (AttrNumber) (foreach_current_index(cell) + 1),
                                                   NULL, false));
    return ExecBuildProjectionInfo(entries, node->ps_ExprContext, node->ps_ResultTupleSlot, NULL,
                                   NULL);
}

static List *
outputs_for_row(const GsPanelScan *scan)
{
    List *outputs = NIL;
    ListCell *cell;

    if (scan->shape->mode != GS_PANEL_GROUPS)
        return get_tlist_exprs(scan->node->ps.plan->targetlist, true);
    foreach(cell, scan->shape->outputs)
        outputs =
            lappend(outputs, IsA(lfirst(cell), Aggref) ? gs_measure_of_alike(lfirst(cell), NULL)
                                                       : lfirst(cell));
    return outputs;
}

static GsRowReader *
open_reader(GsPanelScan *scan, int table)
{
    gs_close_reader(scan);

    MemoryContext context =
        AllocSetContextCreate(scan->context, "gpustr rows", ALLOCSET_START_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    GsRowReader *reader = palloc(sizeof(GsRowReader));
    Relation heap = scan->tables[table].heap;
    List *rechecking =
        gs_keep_regexes_compiled(list_make2(scan->shape->quals, outputs_for_row(scan)));

    *reader = (GsRowReader){
        context,
        table,
        heap,
        scan->tables[table].index ? table_index_fetch_begin(heap) : NULL,
        table_slot_create(heap, NULL),
        ExecInitQual(gs_panel_map_columns(scan, table, linitial(rechecking)), NULL),
        ExecInitQual(
            gs_panel_map_columns(scan, table, gs_with_stand_ins(scan->compiled->residuals)), NULL),
        gs_panel_projection(scan, gs_panel_map_columns(scan, table, lsecond(rechecking)))};
    MemoryContextSwitchTo(caller);
    return scan->reader = reader;
}

bool
gs_read_row(GsPanelScan *scan, GsRowRef row)
{
    GsRowReader *reader = scan->reader && scan->reader->table == row.table
                              ? scan->reader
                              : open_reader(scan, row.table);
    ExprContext *context = scan->node->ps.ps_ExprContext;
    Snapshot snapshot = scan->node->ps.state->es_snapshot;
    ItemPointerData tid = gs_tid_of_number(row.tid);
    bool has_more = false;

    CHECK_FOR_INTERRUPTS();
    ResetExprContext(context);
    scan->counters[GS_PANEL_HEAP_FETCHES] += reader->fetch != NULL;
    if (reader->fetch
            ? !table_index_fetch_tuple(reader->fetch, &tid, snapshot, reader->slot, &has_more, NULL)
            : !table_tuple_fetch_row_version(reader->heap, &tid, snapshot, reader->slot))
        return false;
    if (reader->fetch)
        pgstat_count_heap_fetch(reader->heap);
    if (row.is_undecided)
    {
        scan->counters[GS_PANEL_RECHECKS]++;
        gs_count(scan->counters[GS_PANEL_JOBS + GS_GPU] > 0 ? GS_GPU : GS_CPU, GS_RECHECKS, 1);
    }
    context->ecxt_scantuple = reader->slot;
    if (ExecQual(row.is_undecided ? reader->quals : reader->residuals, context))
        return true;
    InstrCountFiltered1(scan->node, 1);
    return false;
}

TupleTableSlot *
gs_project_row(GsPanelScan *scan)
{
    return ExecProject(scan->reader->projection);
}
