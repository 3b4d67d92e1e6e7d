#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "planner/tree.h"

static List *
listed_children(const Plan *plan)
{
    switch (nodeTag(plan))
    {
        case T_Append:
            return ((const Append *) plan)->appendplans;
        case T_MergeAppend:
            return ((const MergeAppend *) plan)->mergeplans;
        case T_CustomScan:
            return ((const CustomScan *) plan)->custom_plans;
        default:
            return NIL;
    }
}

/* Leaves out the bitmap scans under BitmapAnd and BitmapOr, which return no rows. */
List *
gs_plan_children(Plan *plan)
{
    List *children = NIL;
    ListCell *cell;

    if (plan->lefttree)
        children = lappend(children, &plan->lefttree);
    if (plan->righttree)
        children = lappend(children, &plan->righttree);
    if (IsA(plan, SubqueryScan))
        children = lappend(children, &((SubqueryScan *) plan)->subplan);
    foreach(cell, listed_children(plan))
        children = lappend(children, &lfirst(cell));
    return children;
}

static void *
particular_expressions(const Plan *plan)
{
    switch (nodeTag(plan))
    {
        case T_Result:
            return ((const Result *) plan)->resconstantqual;
        case T_IndexScan:
            return ((const IndexScan *) plan)->indexqualorig;
        case T_IndexOnlyScan:
            return ((const IndexOnlyScan *) plan)->indexqual;
        case T_BitmapHeapScan:
            return ((const BitmapHeapScan *) plan)->bitmapqualorig;
        case T_FunctionScan:
            return ((const FunctionScan *) plan)->functions;
        case T_TableFuncScan:
            return ((const TableFuncScan *) plan)->tablefunc;
        case T_ValuesScan:
            return ((const ValuesScan *) plan)->values_lists;
        case T_HashJoin:
            return ((const HashJoin *) plan)->hashclauses;
        case T_MergeJoin:
            return ((const MergeJoin *) plan)->mergeclauses;
        default:
            return NULL;
    }
}

List *
gs_plan_expressions(const Plan *plan)
{
    return list_make4(plan->targetlist, plan->qual, particular_expressions(plan),
                      gs_is_join(plan) ? ((const Join *) plan)->joinqual : NIL);
}

void
gs_mutate_plan(Plan *plan, Node *(*mutator)(Node *, void *), void *context)
{
    plan->qual = (List *) mutator((Node *) plan->qual, context);
    plan->targetlist = (List *) mutator((Node *) plan->targetlist, context);
    if (gs_is_join(plan))
        ((Join *) plan)->joinqual = (List *) mutator((Node *) ((Join *) plan)->joinqual, context);
}

bool
gs_is_join(const Plan *plan)
{
    return IsA(plan, NestLoop) || IsA(plan, HashJoin) || IsA(plan, MergeJoin);
}

Oid
gs_scanned_table(const PlannedStmt *statement, const Plan *plan)
{
    if (IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
        IsA(plan, BitmapHeapScan) || IsA(plan, SampleScan) || IsA(plan, TidScan) ||
        IsA(plan, TidRangeScan))
        return rt_fetch(((const Scan *) plan)->scanrelid, statement->rtable)->relid;
    return InvalidOid;
}

bool
gs_is_blocking(const Plan *plan)
{
    if (IsA(plan, Agg))
        return ((const Agg *) plan)->aggstrategy == AGG_PLAIN ||
               ((const Agg *) plan)->aggstrategy == AGG_HASHED;
    if (IsA(plan, SetOp))
        return ((const SetOp *) plan)->strategy == SETOP_HASHED;
    return IsA(plan, Sort) || IsA(plan, Hash);
}

static int
last_node_id(Plan *plan)
{
    int last = plan->plan_node_id;
    List *bitmaps = IsA(plan, BitmapAnd)  ? ((BitmapAnd *) plan)->bitmapplans
                    : IsA(plan, BitmapOr) ? ((BitmapOr *) plan)->bitmapplans
                                          : NIL;
    List *children = gs_plan_children(plan);
    ListCell *cell;

    check_stack_depth();
    foreach(cell, bitmaps)
        children = lappend(children, &lfirst(cell));
    foreach(cell, children)
    {
        int below = last_node_id(*(Plan **) lfirst(cell));

        last = Max(last, below);
    }
    return last;
}

int
gs_last_node_id(const PlannedStmt *statement)
{
    int last = last_node_id(statement->planTree);
    ListCell *cell;

    foreach(cell, statement->subplans)
    {
        int below = lfirst(cell) ? last_node_id(lfirst(cell)) : 0;

        last = Max(last, below);
    }
    return last;
}

List *
gs_passing_tlist(int varno, List *source)
{
    List *tlist = NIL;
    ListCell *cell;

    foreach(cell, source)
    {
        TargetEntry *entry = flatCopyTargetEntry(lfirst(cell));

        entry->expr = (Expr *) makeVarFromTargetEntry(varno, entry);
        tlist = lappend(tlist, entry);
    }
    return tlist;
}

Var *
gs_outer_var(List **child_tlist, Expr *expression)
{
    TargetEntry *entry = tlist_member(expression, *child_tlist);

    if (!entry)
    {
        entry =
            makeTargetEntry(expression, (AttrNumber) (list_length(*child_tlist) + 1), NULL, false);
        *child_tlist = lappend(*child_tlist, entry);
    }
    return makeVarFromTargetEntry(OUTER_VAR, entry);
}

void
gs_inherit_plan(Plan *plan, const Plan *source)
{
    NodeTag type = plan->type;

    *plan = *source;
    plan->type = type;
    plan->targetlist = plan->qual = NIL;
    plan->lefttree = plan->righttree = NULL;
}
