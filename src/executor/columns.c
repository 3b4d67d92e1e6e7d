/* Rewrites references to a custom_scan_tlist, and rescans child plans. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "executor/columns.h"

static Node *
resolve(Node *node, void *columns)
{
    if (columns && node && IsA(node, Var) && ((Var *) node)->varno == INDEX_VAR)
        return copyObjectImpl(list_nth(columns, ((Var *) node)->varattno - 1));
    return expression_tree_mutator(node, resolve, columns);
}

void *
gs_resolve_columns(void *expression, List *columns)
{
    return resolve(expression, columns);
}

List *
gs_child_columns(const Plan *child, int varno)
{
    List *columns = NIL;
    ListCell *cell;

    foreach(cell, child->targetlist)
        columns = lappend(columns, makeVarFromTargetEntry(varno, lfirst(cell)));
    return columns;
}

List *
gs_add_count_columns(List *columns, List *counted, Expr *weight)
{
    List *conditions = gs_resolve_columns(counted, columns);
    ListCell *cell;

    foreach(cell, conditions)
    {
        CaseWhen *counts = makeNode(CaseWhen);
        CaseExpr *count = makeNode(CaseExpr);

        counts->expr = lfirst(cell);
        counts->result = weight;
        count->casetype = INT8OID;
        count->args = list_make1(counts);
        count->defresult = (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
                                              Int64GetDatum(0), false, FLOAT8PASSBYVAL);
        columns = lappend(columns, count);
    }
    return columns;
}

void
gs_accept_any_slots(PlanState *node)
{
    node->scanopsset = node->outeropsset = node->inneropsset = true;
    node->scanopsfixed = node->outeropsfixed = node->inneropsfixed = false;
    node->scanops = NULL;
    node->scandesc = NULL;
}

/* A child with changed parameters rescans itself when it is next asked for a row. */
void
gs_rescan_child(const PlanState *node, PlanState *child)
{
    if (node->chgParam)
        UpdateChangedParamSet(child, node->chgParam);
    if (!child->chgParam)
        ExecReScan(child);
}

TupleTableSlot *
gs_scan_child(ScanState *node, TupleTableSlot *(*next_row)(ScanState *) )
{
    ExprContext *context = node->ps.ps_ExprContext;

    for (;;)
    {
        CHECK_FOR_INTERRUPTS();
        ResetExprContext(context);

        TupleTableSlot *row = context->ecxt_scantuple = next_row(node);

        if (TupIsNull(row))
            return NULL;
        if (ExecQual(node->ps.qual, context))
            return node->ps.ps_ProjInfo ? ExecProject(node->ps.ps_ProjInfo) : row;
        InstrCountFiltered1(node, 1);
    }
}
