/* A panel node's lines in EXPLAIN. */
#include "postgres.h"

#include "commands/explain.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "compat.h"
#include "executor/panel/state.h"

static int
explain_tables(const GsPanelState *state, ExplainState *es)
{
    const GsPanelScan *scan = &state->scan;
    int indexed = 0;

    for (int i = 0; i < scan->ntables; i++)
        if (scan->tables[i].index && indexed++ == 0)
            ExplainPropertyText("Index Name", RelationGetRelationName(scan->tables[i].index), es);
    if (scan->ntables > 1)
    {
        ExplainPropertyInteger("Indexed Tables", NULL, indexed, es);
        ExplainPropertyInteger("Streamed Tables", NULL, scan->ntables - indexed, es);
    }
    return indexed;
}

static void
explain_expressions(const char *label, List *expressions, List *context, ExplainState *es)
{
    List *lines = NIL;
    ListCell *cell;

    foreach(cell, expressions)
        lines = lappend(lines, deparse_expression(lfirst(cell), context, es->verbose, false));
    if (lines)
        ExplainPropertyList(label, lines, es);
}

/* PostgreSQL's "Filter" line shows all the quals.  We add which of them the engines do not test. */
static void
explain_panel(const GsPanelState *state, List *context, ExplainState *es)
{
    const GsCompiledPanel *compiled = gs_compile_panel(&state->spec.shape, NULL);
    List *keys = NIL;
    ListCell *cell;

    if (!compiled)
        return;
    foreach(cell, compiled->fields)
        if (!((GsField *) lfirst(cell))->measure)
            keys = lappend(keys, ((GsField *) lfirst(cell))->expression);
    explain_expressions("Columns", state->spec.shape.columns, context, es);
    explain_expressions("Tested by PostgreSQL",
                        list_concat_copy(state->spec.leading, compiled->residuals), context, es);
    explain_expressions("Cell Keys", es->verbose ? keys : NIL, context, es);
}

static void
explain_work(const GsPanelState *state, bool has_index, ExplainState *es)
{
    const uint64 *counters = state->counters;
    const uint64 *jobs = &counters[GS_PANEL_JOBS];
    bool is_text = es->format == EXPLAIN_FORMAT_TEXT;

    ExplainPropertyText("Engine", gs_engine_name(jobs[GS_GPU] > 0 ? GS_GPU : GS_CPU), es);
    if (!is_text || es->verbose || (jobs[GS_GPU] > 0 && jobs[GS_CPU] > 0))
    {
        ExplainPropertyUInteger("GPU Batches", NULL, jobs[GS_GPU], es);
        ExplainPropertyUInteger("CPU Batches", NULL, jobs[GS_CPU], es);
    }
    if (has_index)
    {
        ExplainPropertyUInteger("Resident Segments", NULL, counters[GS_PANEL_RESIDENT_SEGMENTS],
                                es);
        ExplainPropertyUInteger("Segments Read", NULL, counters[GS_PANEL_READ_SEGMENTS], es);
        ExplainPropertyUInteger("Segments Skipped", NULL, counters[GS_PANEL_SKIPPED_SEGMENTS], es);
        ExplainPropertyUInteger("Heap Fetches", NULL, counters[GS_PANEL_HEAP_FETCHES], es);
    }
    if (!is_text || counters[GS_PANEL_RECHECKS] > 0)
        ExplainPropertyUInteger("Rows Rechecked", NULL, counters[GS_PANEL_RECHECKS], es);
}

void
gs_panel_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
    const GsPanelState *state = (GsPanelState *) node;
    const Instrumentation *run = es->analyze ? node->ss.ps.instrument : NULL;
    bool has_index = explain_tables(state, es) > 0;

    explain_panel(state, set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors),
                  es);
    if (run && run->nloops > 0)
        explain_work(state, has_index, es);
}
