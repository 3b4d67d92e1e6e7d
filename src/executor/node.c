/* Starting, rescanning and ending a batch node.  rows.c runs it. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"

#include "executor/columns.h"
#include "executor/need.h"
#include "executor/node.h"
#include "executor/source.h"
#include "expression/recheck.h"
#include "expression/stand_in.h"
#include "settings.h"
#include "executor/state.h"
#include "expression/cost.h"
#include "expression/hazard.h"

/* The size that a value is taken to have, where a guess will do. */
#define TYPICAL_BYTES 64

/* The node's expressions, as they read the source's rows. */
typedef struct Expressions
{
    List *leading;
    List *quals;
    List *outputs;
} Expressions;

/* A child's columns keep their numbers, and a table's are listed as its own Vars. */
static Expressions
resolve_expressions(GsNodeState *state)
{
    const CustomScan *scan = (CustomScan *) state->base.ss.ps.plan;
    GsSpec *spec = &state->spec;
    List *columns = NIL;

    if (scan->custom_plans)
        columns = gs_child_columns(linitial(scan->custom_plans), INDEX_VAR);
    else
        for (int i = 0; i < list_length(scan->custom_scan_tlist) - list_length(spec->counted); i++)
            columns =
                lappend(columns, list_nth_node(TargetEntry, scan->custom_scan_tlist, i)->expr);
    columns = gs_add_count_columns(columns, spec->counted, gs_weight_var());

    List *quals = gs_resolve_columns(scan->scan.plan.qual, columns);

    spec->terms = gs_resolve_columns(spec->terms, columns);
    spec->joined = gs_resolve_columns(spec->joined, columns);
    spec->key = gs_resolve_columns(spec->key, columns);
    return (Expressions){list_truncate(list_copy(quals), spec->nleading),
                         list_copy_tail(quals, spec->nleading),
                         gs_resolve_columns(scan->scan.plan.targetlist, columns)};
}

/*
 * A join's term stands in none of the node's expressions.  Where it needs a recheck, which the join
 * does, it takes the value of this array, so that the row is not dropped as having no matches.
 */
static GsOccurrence *
term_for_join(Expr *joined)
{
    GsOccurrence *term = palloc(sizeof(GsOccurrence));
    Const *some_rules = makeConst(INT4ARRAYOID, -1, InvalidOid, -1,
                                  PointerGetDatum(construct_empty_array(INT4OID)), false, false);

    *term = (GsOccurrence){(Node *) some_rules, gs_term_for_rules(joined), .chain = GS_NO_CHAIN};
    return term;
}

/* Finds the node's terms, and has its quals and outputs read their answers. */
static void
take_terms(GsNodeState *state, Expressions *expressions)
{
    const GsSpec *spec = &state->spec;
    ListCell *cell;

    state->terms = gs_find_eligible_terms(expressions->quals, expressions->outputs, spec->terms);
    if (spec->joined)
        state->terms = lcons(term_for_join(spec->joined), state->terms);
    foreach(cell, spec->key ? state->terms : NIL)
        if (!gs_term_adopt_subject(&((GsOccurrence *) lfirst(cell))->term, spec->key))
            elog(ERROR, "a term of a GpuStrIndexScan is not on the index's key");

    expressions->quals = gs_read_answers(expressions->quals, state->terms);
    expressions->outputs = gs_read_answers(expressions->outputs, state->terms);
    expressions->quals = gs_with_stand_ins(expressions->quals);
    expressions->outputs = gs_with_stand_ins(expressions->outputs);
    if (spec->flags & GS_DROPS_UNMATCHED)
    {
        NullTest *has_matches = makeNode(NullTest);

        has_matches->arg = gs_answer_var(0, state->terms);
        has_matches->nulltesttype = IS_NOT_NULL;
        expressions->quals = lappend(expressions->quals, has_matches);
    }
    if ((spec->flags & GS_COUNTS) &&
        !gs_follows_from_patterns(list_make2(expressions->quals, expressions->outputs),
                                  state->terms))
        elog(ERROR, "a GpuStr node that counts has to read its rows");
}

/*
 * The quals by which an index may drop entries.  They also meet the results of dead rows, and
 * results that no row has, so they must be unable to fail.
 */
static List *
index_filter(const GsNodeState *state, List *quals)
{
    List *filter = NIL;
    ListCell *cell;

    foreach(cell, quals)
        if (gs_follows_from_patterns(lfirst(cell), state->terms) &&
            gs_expression_hazard(NULL, lfirst(cell)) == GS_HARMLESS)
            filter = lappend(filter, lfirst(cell));
    return filter;
}

static GsSource *
create_source(GsNodeState *state, const Expressions *expressions, int eflags)
{
    CustomScanState *node = &state->base;

    if (OidIsValid(state->spec.index))
        return gs_index_source_create(&node->ss, state->spec.index, state->spec.column,
                                      index_filter(state, expressions->quals));
    if (!((CustomScan *) node->ss.ps.plan)->custom_plans)
        return gs_table_source_create(&node->ss, expressions->leading);
    return gs_child_source_create(
        node, eflags, gs_reads_row(list_make2(expressions->quals, expressions->outputs)));
}

static GsRoute
create_route(PlanState *node, List *quals, List *outputs)
{
    return (GsRoute){ExecInitQual(quals, node),
                     ExecBuildProjectionInfo(outputs, node->ps_ExprContext,
                                             node->ps_ResultTupleSlot, node, NULL),
                     gs_reads_row(list_make2(quals, outputs))};
}

/*
 * Decides whether the node will watch what its rows need, and returns each term's call for that if
 * so.  A node that counts gives a row for each that it steps to, and a join has no stock test.
 */
static List *
watch_needs(GsNodeState *state)
{
    GsBatcher *batcher = &state->batcher;
    Expr **calls = palloc(sizeof(Expr *) * list_length(state->terms));
    bool is_possible = !batcher->source->has_answers;
    bool has_guarded = false;
    List *demands = NIL;

    state->may_step = !gs_force && !state->counts && !state->spec.joined &&
                      ((state->spec.flags & GS_MAY_NEED_FEW) || gs_may_need_nothing(batcher));
    for (int i = 0; i < batcher->ninputs; i++)
    {
        has_guarded |= batcher->inputs[i]->is_guarded;
        state->may_step &= gs_term_has_predicate(&batcher->inputs[i]->terms[0].term);
    }
    is_possible &= has_guarded || state->may_step;
    for (int i = 0; i < batcher->ninputs; i++)
        for (int j = 0; j < batcher->inputs[i]->nterms && is_possible; j++)
        {
            GsTermState *term = &batcher->inputs[i]->terms[j];
            double table_time = state->may_step ? gs_table_time_of_term(&term->term) : 0;

            batcher->table_time = Max(batcher->table_time, table_time);
            is_possible = (calls[term->number] = gs_demand_call(term)) != NULL;
        }
    for (int i = 0; i < batcher->ninputs; i++)
        batcher->inputs[i]->is_guarded &= is_possible;
    state->may_step &= is_possible && !state->why_row_by_row;
    for (int i = 0; is_possible && i < list_length(state->terms); i++)
        demands = lappend(demands, calls[i]);
    return demands;
}

static void
create_routes(GsNodeState *state, List *quals, List *outputs)
{
    PlanState *node = &state->base.ss.ps;
    List *demands = watch_needs(state);
    int count = 0;

    while (count < list_length(quals) &&
           gs_follows_from_patterns(list_nth(quals, count), state->terms))
        count++;

    List *rechecking = gs_keep_regexes_compiled(
        gs_allow_rechecks(list_make2(quals, outputs), state->terms, demands));

    state->pattern_quals = ExecInitQual(list_truncate(list_copy(quals), count), node);
    if (demands)
        state->demanding_quals =
            ExecInitQual(list_truncate(list_copy(linitial(rechecking)), count), node);
    state->rechecked = create_route(node, linitial(rechecking), lsecond(rechecking));
    state->rechecked.reads_row = true;

    /* Two states of one hashed SubPlan would miss each other's changes of parameter. */
    if (contain_subplans((Node *) list_make2(quals, outputs)))
        state->answered = state->rechecked;
    else
        state->answered = create_route(node, list_copy_tail(quals, count), outputs);
}

/* Without batches, the node does just what the stock one would. */
static const char *
why_row_by_row(const GsNodeState *state)
{
    if (!state->terms)
        return "another node evaluates the patterns";
    if (state->base.ss.ps.state->es_epq_active && state->base.custom_ps)
        return "a changed row is being tested again";
    return NULL;
}

static void
begin(CustomScanState *node, EState *estate, int eflags)
{
    GsNodeState *state = (GsNodeState *) node;
    PlanState *plan_state = &node->ss.ps;
    Expressions expressions = resolve_expressions(state);
    int jit_flags = estate->es_jit_flags;

    Assert(!(eflags & EXEC_FLAG_MARK));
    Assert(!(eflags & EXEC_FLAG_BACKWARD) || (node->flags & CUSTOMPATH_SUPPORT_BACKWARD_SCAN));
    gs_accept_any_slots(plan_state);
    take_terms(state, &expressions);
    state->batcher.source = create_source(state, &expressions, eflags);
    state->why_row_by_row = why_row_by_row(state);
    if (state->why_row_by_row && !state->batcher.source->step)
        elog(ERROR, "a GpuStrIndexScan cannot run, because %s", state->why_row_by_row);

    state->answers = gs_create_answers(state->terms, estate);
    plan_state->ps_ExprContext->ecxt_innertuple = state->answers;
    if (state->spec.flags & GS_COUNTS)
        state->counts = gs_counts_create(&state->batcher);

    /* Most of these run once a batch or never, and JIT would compile them all. */
    estate->es_jit_flags = 0;
    state->joined = ExecInitExpr(state->spec.joined, plan_state);
    gs_batcher_init(&state->batcher, gs_inputs_create(state->terms, plan_state),
                    plan_state->ps_ExprContext, state->spec.flags);
    create_routes(state, expressions.quals, expressions.outputs);
    estate->es_jit_flags = jit_flags;
    if (state->may_step)
        gs_begin_stepping(&state->batcher);
}

static void
rescan(CustomScanState *node)
{
    GsNodeState *state = (GsNodeState *) node;

    gs_node_close_batch(state);
    ExecClearTuple(node->ss.ss_ScanTupleSlot);
    if (state->counts)
        gs_counts_reset(state->counts);
    gs_batcher_rescan(&state->batcher);
    state->batcher.source->rescan(state->batcher.source);
    state->steps_for_join = state->joined && state->batcher.source->step;

    /* Short scans add up while their patterns stay the same, and may come to repay compiling. */
    if (state->may_step && !state->why_row_by_row && !state->batcher.is_bound &&
        (!state->batcher.is_stepping || gs_batcher_may_change(&state->batcher)))
        gs_begin_stepping(&state->batcher);
}

/* Connections to the GPU server close with the query's memory. */
static void
end(CustomScanState *node)
{
    GsNodeState *state = (GsNodeState *) node;

    gs_node_close_batch(state);
    state->batcher.source->end(state->batcher.source);
}

static Node *
create_state(CustomScan *scan)
{
    static const CustomExecMethods methods = {.CustomName = "GpuStr",
                                              .BeginCustomScan = begin,
                                              .ExecCustomScan = gs_node_next_row,
                                              .EndCustomScan = end,
                                              .ReScanCustomScan = rescan,
                                              .EstimateDSMCustomScan = gs_node_estimate_shared,
                                              .InitializeDSMCustomScan = gs_node_initialize_shared,
                                              .ReInitializeDSMCustomScan =
                                                  gs_node_reinitialize_shared,
                                              .InitializeWorkerCustomScan = gs_node_attach_shared,
                                              .ShutdownCustomScan = gs_node_detach_shared,
                                              .ExplainCustomScan = gs_node_explain};
    GsNodeState *state = (GsNodeState *) newNode(sizeof(GsNodeState), T_CustomScanState);

    state->base.methods = &methods;
    state->spec = gs_spec_load(scan);
    return (Node *) state;
}

const CustomScanMethods gs_scan_methods = {"GpuStrScan", create_state};
const CustomScanMethods gs_index_methods = {"GpuStrIndexScan", create_state};
const CustomScanMethods gs_batch_methods = {"GpuStrBatch", create_state};

bool
gs_is_batch_node(const Plan *plan)
{
    return IsA(plan, CustomScan) &&
           ((const CustomScan *) plan)->methods->CreateCustomScanState == create_state;
}

void
gs_node_take_rules(PlanState *node, GsRuleSupplier *supplier)
{
    GsNodeState *state = (GsNodeState *) node;

    if (!gs_is_batch_node(node->plan) || !state->joined)
        elog(ERROR, "the text side of a GpuStrJoin does not match rules");
    state->batcher.inputs[0]->terms[0].rules = supplier;
    state->steps_for_join = state->batcher.source->step != NULL;
    for (int i = 1; i < list_length(state->terms); i++)
    {
        const GsTerm *term = &((GsOccurrence *) list_nth(state->terms, i))->term;

        if (gs_term_has_predicate(term))
            state->time_of_terms +=
                gs_stock_time(&term->predicate, gs_expected_count(term), TYPICAL_BYTES);
    }
}

GsTextRow
gs_node_text_row(PlanState *node)
{
    const GsNodeState *state = (GsNodeState *) node;
    const Datum *values = state->answers->tts_values;
    GsTextRow row = {DatumGetInt64(values[GS_WEIGHT_COLUMN])};
    bool is_null = state->answers->tts_isnull[GS_VALUE_COLUMN(0)];

    if (!DatumGetBool(values[GS_RECHECK_COLUMN(0)]))
    {
        row.matches = is_null ? NULL : DatumGetArrayTypeP(values[GS_VALUE_COLUMN(0)]);
        return row;
    }

    MemoryContext caller = MemoryContextSwitchTo(node->ps_ExprContext->ecxt_per_tuple_memory);
    Datum value = ExecEvalExpr(state->joined, node->ps_ExprContext, &is_null);

    row.unmatched = is_null ? NULL : DatumGetTextPP(value);
    row.has_unusable_rule = state->why_row_by_row || state->steps_for_join ||
                            state->batcher.inputs[0]->matcher->placements[0].is_stock;
    MemoryContextSwitchTo(caller);
    return row;
}
