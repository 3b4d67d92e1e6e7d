/* Starts, steps and ends a panel's scan.  Tables with an index come first. */
#include "postgres.h"

#include "access/attmap.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "rewrite/rewriteManip.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "panel/run/reader.h"
#include "panel/run/top.h"

#define INITIAL_ROWS 256

void
gs_panel_scan_bind(GsPanelScan *scan)
{
    if (scan->compiled)
        return;

    MemoryContext caller = MemoryContextSwitchTo(scan->context);

    scan->compiled = gs_compile_panel(scan->shape, scan->node->ps.ps_ExprContext);
    if (!scan->compiled)
        elog(ERROR, "a planned gpustr panel could not be compiled");
    if (scan->shape->mode == GS_PANEL_GROUPS)
        scan->cells = gs_cell_table_create(scan->compiled->panel);
    else if (scan->shape->mode == GS_PANEL_TOP)
        scan->top = gs_top_create(scan);
    MemoryContextSwitchTo(caller);
}

/* Rows are fetched in the heap's order. */
#define ST_SORT sort_rows
#define ST_ELEMENT_TYPE GsRowRef
#define ST_COMPARE(a, b)                                                                           \
    ((a)->table != (b)->table ? (a)->table - (b)->table                                            \
                              : ((a)->tid > (b)->tid) - ((a)->tid < (b)->tid))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

void
gs_panel_scan_step(GsPanelScan *scan)
{
    MemoryContext caller = MemoryContextSwitchTo(scan->context);

    Assert(scan->next_row == scan->nrows);
    if (!IsMVCCSnapshot(scan->node->ps.state->es_snapshot))
        elog(ERROR, "a GpuStr scan needs an MVCC snapshot");
    CHECK_FOR_INTERRUPTS();
    scan->next_row = scan->nrows = 0;
    scan->has_read_indexes = scan->has_read_indexes || !gs_step_through_segments(scan);
    if (scan->has_read_indexes && !gs_step_through_heaps(scan))
    {
        scan->has_ended = true;
        if (scan->top)
            gs_top_queue_winners(scan);
    }
    sort_rows(scan->rows, scan->nrows);
    MemoryContextSwitchTo(caller);
}

void
gs_panel_scan_reset(GsPanelScan *scan)
{
    gs_close_segments(scan);
    gs_close_heaps(scan);
    gs_close_reader(scan);
    MemoryContextReset(scan->context);
    memset(&scan->compiled, 0, sizeof(GsPanelScan) - offsetof(GsPanelScan, compiled));
}

void *
gs_panel_map_columns(const GsPanelScan *scan, int table, void *expression)
{
    Relation heap = scan->tables[table].heap;
    Relation named = scan->node->ss_currentRelation;
    bool has_whole_row;

    if (RelationGetRelid(heap) == RelationGetRelid(named))
        return expression;

    Node *mapped =
        map_variable_attnos(expression, (int) ((Scan *) scan->node->ps.plan)->scanrelid, 0,
                            gs_attribute_map(RelationGetDescr(heap), RelationGetDescr(named)),
                            RelationGetForm(heap)->reltype, &has_whole_row);

    return mapped;
}

void
gs_panel_queue_row(GsPanelScan *scan, GsRowRef row)
{
    if (scan->nrows == scan->rows_room)
    {
        scan->rows_room = Max(2 * scan->rows_room, INITIAL_ROWS);
        scan->rows = scan->rows
                         ? repalloc_huge(scan->rows, sizeof(GsRowRef) * scan->rows_room)
                         : MemoryContextAlloc(scan->context, sizeof(GsRowRef) * scan->rows_room);
    }
    scan->rows[scan->nrows++] = row;
}
