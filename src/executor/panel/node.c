/* Steps a panel's scan, and returns its heap rows and its cells. */
#include "postgres.h"

#include "access/genam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "expression/stand_in.h"
#include "executor/panel/node.h"
#include "executor/panel/state.h"
#include "panel/run/reader.h"

static GsCellReader *
create_cell_reader(GsPanelScan *scan)
{
    const GsCompiledPanel *compiled = scan->compiled;
    MemoryContext caller = MemoryContextSwitchTo(scan->context);
    GsCellReader *reader = palloc(sizeof(GsCellReader));
    List *columns = NIL;
    ListCell *cell;

    foreach(cell, compiled->fields)
        columns = lappend(columns, ((GsField *) lfirst(cell))->column);
    *reader = (GsCellReader){
        MakeSingleTupleTableSlot(ExecTypeFromExprList(columns), &TTSOpsVirtual),
        ExecInitQual(gs_with_stand_ins(compiled->cell_quals), NULL),
        gs_panel_projection(scan, gs_with_stand_ins(compiled->cell_outputs)),
        AllocSetContextCreate(scan->context, "gpustr cell", ALLOCSET_START_SMALL_SIZES)};
    MemoryContextSwitchTo(caller);
    return reader;
}

static NullableDatum
read_field(const GsField *field, const int64 *cell, uint32 nkeys)
{
    if (field->measure)
        return gs_read_measure(field->measure, cell + 1 + nkeys);
    if (cell[0] >> field->key & 1)
        return (NullableDatum){.isnull = true};

    int64 key = cell[1 + field->key];

    return (NullableDatum){gs_is_stored_as_string(field->type)
                               ? gs_string_to_datum(field->type, (const char *) key)
                               : gs_number_to_datum(field->type, key)};
}

static void
store_fields(GsCellReader *reader, const GsCompiledPanel *compiled, const int64 *cell)
{
    TupleTableSlot *slot = ExecClearTuple(reader->fields);
    ListCell *field;

    MemoryContextReset(reader->cell_context);

    MemoryContext caller = MemoryContextSwitchTo(reader->cell_context);

    foreach(field, compiled->fields)
    {
        NullableDatum value = read_field(lfirst(field), cell, compiled->panel->nkeys);

        slot->tts_values[foreach_current_index(field)] = value.value;
        slot->tts_isnull[foreach_current_index(field)] = value.isnull;
    }
    ExecStoreVirtualTuple(slot);
    MemoryContextSwitchTo(caller);
}

/*
 * When a cell is repeated, only its first row may carry the measures that the engines accumulated,
 * or the aggregate above would add them up several times.
 */
static void
clear_measures(GsCellReader *reader, const GsCompiledPanel *compiled)
{
    ListCell *field;

    foreach(field, compiled->fields)
        if (((GsField *) lfirst(field))->measure)
            reader->fields->tts_isnull[foreach_current_index(field)] = true;
}

/* NULL once the table of cells is empty. */
static TupleTableSlot *
next_cell(GsPanelState *state)
{
    GsPanelScan *scan = &state->scan;
    ExprContext *context = state->base.ss.ps.ps_ExprContext;
    GsCellReader *reader = state->cells = state->cells ? state->cells : create_cell_reader(scan);

    context->ecxt_scantuple = reader->fields;
    if (reader->repeats > 0)
    {
        reader->repeats--;
        clear_measures(reader, scan->compiled);
        ResetExprContext(context);
        return ExecProject(reader->projection);
    }
    for (const int64 *cell; (cell = gs_cell_table_take(scan->cells));)
    {
        CHECK_FOR_INTERRUPTS();
        store_fields(reader, scan->compiled, cell);
        ResetExprContext(context);

        int64 rows = DatumGetInt64(reader->fields->tts_values[0]);

        if (ExecQual(reader->quals, context))
        {
            reader->repeats = scan->shape->repeats_cells ? rows - 1 : 0;
            return ExecProject(reader->projection);
        }
        InstrCountFiltered1(state, rows);
    }
    return NULL;
}

/* WHERE CURRENT OF looks in a scan's slot for the TID of the row that it last returned. */
static TupleTableSlot *
return_row(GsPanelState *state)
{
    TupleTableSlot *position = state->base.ss.ss_ScanTupleSlot;
    const TupleTableSlot *row = state->base.ss.ps.ps_ExprContext->ecxt_scantuple;

    if (TTS_EMPTY(position))
        ExecStoreAllNullTuple(position);
    position->tts_tableOid = row->tts_tableOid;
    position->tts_tid = row->tts_tid;
    return gs_project_row(&state->scan);
}

static void
release(GsPanelState *state)
{
    ExecClearTuple(state->base.ss.ss_ScanTupleSlot);
    ExecClearTuple(state->base.ss.ps.ps_ResultTupleSlot);
    gs_panel_scan_reset(&state->scan);
    state->cells = NULL;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
    GsPanelState *state = (GsPanelState *) node;
    GsPanelScan *scan = &state->scan;

    CHECK_FOR_INTERRUPTS();
    while (!state->is_done)
    {
        while (scan->next_row < scan->nrows)
            if (gs_read_row(scan, scan->rows[scan->next_row++]))
                return return_row(state);
        if (scan->cells && (scan->has_ended || gs_cell_table_is_full(scan->cells)))
        {
            TupleTableSlot *cell = next_cell(state);

            if (cell)
                return cell;
        }
        state->is_done = scan->has_ended;
        if (state->is_done)
            release(state);
        else
            gs_panel_scan_step(scan);
    }
    return NULL;
}

static void
begin(CustomScanState *node, EState *estate, int eflags)
{
    GsPanelState *state = (GsPanelState *) node;
    const GsPanelSpec *spec = &state->spec;
    GsPanelTable *tables = palloc0(sizeof(GsPanelTable) * list_length(spec->tables));
    ListCell *cell;
    ListCell *column;

    Assert(!(eflags & (EXEC_FLAG_MARK | EXEC_FLAG_BACKWARD)));
    foreach(cell, spec->tables)
    {
        const GsTableSpec *planned = lfirst(cell);
        GsPanelTable *table = &tables[foreach_current_index(cell)];

        /*
         * Keep the table and index open until the node ends.  Only that stops our own transaction
         * from truncating or dropping them under a cursor.
         */
        table->heap = ExecOpenScanRelation(
            estate, ((Scan *) node->ss.ps.plan)->scanrelid + planned->distance, eflags);
        table->index =
            OidIsValid(planned->index) ? index_open(planned->index, AccessShareLock) : NULL;
        foreach(column, planned->columns)
            table->image_numbers[foreach_current_index(column)] = lfirst_int(column);
        table->image_numbers[list_length(planned->columns)] = GS_TIDS_IMAGE;
    }
    state->scan =
        (GsPanelScan){.node = &node->ss,
                      .shape = &spec->shape,
                      .leading = spec->leading,
                      .limit = spec->limit,
                      .offset = spec->offset,
                      .ntables = list_length(spec->tables),
                      .tables = tables,
                      .counters = state->counters,
                      .context = AllocSetContextCreate(CurrentMemoryContext, "gpustr panel",
                                                       ALLOCSET_START_SMALL_SIZES)};
}

static void
rescan(CustomScanState *node)
{
    release((GsPanelState *) node);
    ((GsPanelState *) node)->is_done = false;
}

static void
end(CustomScanState *node)
{
    const GsPanelScan *scan = &((GsPanelState *) node)->scan;

    release((GsPanelState *) node);
    for (int i = 0; i < scan->ntables; i++)
        if (scan->tables[i].index)
            index_close(scan->tables[i].index, NoLock);
}

static Node *
create_state(CustomScan *scan)
{
    static const CustomExecMethods methods = {.CustomName = "GpuStrPanel",
                                              .BeginCustomScan = begin,
                                              .ExecCustomScan = next_row,
                                              .EndCustomScan = end,
                                              .ReScanCustomScan = rescan,
                                              .EstimateDSMCustomScan = gs_panel_estimate_shared,
                                              .InitializeDSMCustomScan = gs_panel_initialize_shared,
                                              .ReInitializeDSMCustomScan =
                                                  gs_panel_reinitialize_shared,
                                              .InitializeWorkerCustomScan = gs_panel_attach_shared,
                                              .ShutdownCustomScan = gs_panel_detach_shared,
                                              .ExplainCustomScan = gs_panel_explain};
    GsPanelState *state = (GsPanelState *) newNode(sizeof(GsPanelState), T_CustomScanState);

    state->base.methods = &methods;
    state->spec = gs_panel_spec_load(scan);
    return (Node *) state;
}

const CustomScanMethods gs_panel_methods[] = {[GS_PANEL_GROUPS] = {"GpuStrGroupScan", create_state},
                                              [GS_PANEL_TOP] = {"GpuStrTopScan", create_state},
                                              [GS_PANEL_ROWS] = {"GpuStrFilterScan", create_state}};
