#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "planner/aggregate.h"
#include "planner/candidates.h"
#include "planner/offload.h"
#include "planner/tree.h"

static bool
is_movable(void *expression)
{
    return !contain_volatile_functions(expression) && !contain_subplans(expression);
}

/* The aggregate evaluates an argument only for the rows that pass its filter. */
static Expr *
guard_by_filter(Expr *argument, Expr *filter)
{
    if (!filter)
        return argument;

    CaseWhen *passes = makeNode(CaseWhen);
    CaseExpr *guarded = makeNode(CaseExpr);

    passes->expr = filter;
    passes->result = argument;
    guarded->casetype = exprType((Node *) argument);
    guarded->casecollid = exprCollation((Node *) argument);
    guarded->args = list_make1(passes);
    guarded->defresult = (Expr *) makeNullConst(guarded->casetype, exprTypmod((Node *) argument),
                                                guarded->casecollid);
    return (Expr *) guarded;
}

static Node *take_inputs(Node *node, void *inputs);

static Expr *
take_input(Expr *expression, Expr *filter, List **inputs)
{
    if (!gs_contains_term((Node *) expression) || !is_movable(expression) || !is_movable(filter))
        return (Expr *) take_inputs((Node *) expression, inputs);
    return (Expr *) gs_outer_var(inputs, copyObject(guard_by_filter(expression, filter)));
}

/* Rewrites an aggregate's expression to read from a new input list, and adds to that list. */
static Node *
take_inputs(Node *node, void *inputs)
{
    ListCell *cell;

    if (node && IsA(node, Var))
        return (Node *) gs_outer_var(inputs, (Expr *) node);
    if (!node || !IsA(node, Aggref))
        return expression_tree_mutator(node, take_inputs, inputs);

    Aggref *call = copyObject((Aggref *) node);

    foreach(cell, call->args)
        lfirst_node(TargetEntry, cell)->expr =
            take_input(lfirst_node(TargetEntry, cell)->expr, call->aggfilter, inputs);
    call->aggfilter = take_input(call->aggfilter, NULL, inputs);
    call->aggdirectargs = (List *) take_inputs((Node *) call->aggdirectargs, inputs);
    return (Node *) call;
}

static bool
reads_column(Node *node, void *column)
{
    if (node && IsA(node, Var))
        return ((Var *) node)->varattno == *(AttrNumber *) column;
    return expression_tree_walker(node, reads_column, column);
}

/* A computed column must still be computed for every row, and only once. */
static bool
can_absorb(const Plan *plan, List *inputs)
{
    ListCell *cell;
    ListCell *input;

    if (!IsA(plan, Result) && !gs_is_join(plan) && !IsA(plan, SeqScan) && !IsA(plan, IndexScan) &&
        !IsA(plan, IndexOnlyScan) && !IsA(plan, BitmapHeapScan) && !IsA(plan, SubqueryScan) &&
        !IsA(plan, FunctionScan) && !IsA(plan, CteScan) && !IsA(plan, ValuesScan))
        return false;
    foreach(cell, plan->targetlist)
    {
        TargetEntry *column = lfirst(cell);
        int uses = 0;

        if (IsA(column->expr, Var) || IsA(column->expr, Const))
            continue;
        foreach(input, inputs)
            if (reads_column(lfirst(input), &column->resno))
                uses += IsA(lfirst_node(TargetEntry, input)->expr, Var) ? 1 : 2;
        if (uses != 1)
            return false;
    }
    return true;
}

static Node *
substitute_columns(Node *node, void *tlist)
{
    if (node && IsA(node, Var))
        return (Node *) copyObject(get_tle_by_resno(tlist, ((Var *) node)->varattno)->expr);
    return expression_tree_mutator(node, substitute_columns, tlist);
}

/* The node that would compute the inputs from this one's rows, and its target list. */
static Plan *
projector_for(Plan *plan, List *inputs, List **tlist)
{
    if (can_absorb(plan, inputs))
    {
        *tlist = (List *) substitute_columns((Node *) inputs, plan->targetlist);
        return plan;
    }

    Result *result = makeNode(Result);

    gs_inherit_plan(&result->plan, plan);
    result->plan.initPlan = NIL;
    result->plan.parallel_aware = false;
    result->plan.lefttree = plan;
    *tlist = copyObject(inputs);
    return &result->plan;
}

/* An Append runs its asynchronous children itself, so nothing may come between them. */
static List *
branches_of(const Plan *plan)
{
    return IsA(plan, Append) && ((const Append *) plan)->nasyncplans == 0
               ? ((const Append *) plan)->appendplans
               : NIL;
}

static bool
would_batch(GsPlanning *planning, Plan *plan, List *inputs, GsDemand demand)
{
    List *tlist;
    ListCell *cell;

    foreach(cell, branches_of(plan))
        if (would_batch(planning, lfirst(cell), inputs, demand))
            return true;
    if (branches_of(plan))
        return false;
    plan = projector_for(plan, inputs, &tlist);
    return gs_choose(planning, plan, tlist, demand) != NULL;
}

static Plan *
project(GsPlanning *planning, Plan *plan, List *inputs)
{
    List *tlist;
    ListCell *cell;

    if (branches_of(plan))
    {
        foreach(cell, branches_of(plan))
            lfirst(cell) = project(planning, lfirst(cell), inputs);
        plan->targetlist = gs_passing_tlist(OUTER_VAR, inputs);
        return plan;
    }

    Plan *projector = projector_for(plan, inputs, &tlist);

    if (projector != plan)
        projector->plan_node_id = gs_new_node_id(planning);
    projector->targetlist = tlist;
    return projector;
}

static bool
feeds_terms(const Plan *plan)
{
    ListCell *cell;

    foreach(cell, branches_of(plan))
        if (feeds_terms(lfirst(cell)))
            return true;
    return gs_contains_term((Node *) gs_plan_expressions(plan));
}

void
gs_push_down_arguments(GsPlanning *planning, Agg *agg, GsDemand demand)
{
    Plan *child = agg->plan.lefttree;

    /* One that may stop early reads a row more than it evaluates. */
    if (agg->groupingSets || agg->chain || !demand.drains ||
        !(feeds_terms(&agg->plan) || feeds_terms(child)))
        return;

    AttrNumber *keys = palloc(sizeof(AttrNumber) * agg->numCols);
    List *columns = gs_passing_tlist(OUTER_VAR, child->targetlist);
    List *inputs = NIL;

    for (int i = 0; i < agg->numCols; i++)
        keys[i] =
            gs_outer_var(&inputs, get_tle_by_resno(columns, agg->grpColIdx[i])->expr)->varattno;

    List *tlist = (List *) take_inputs((Node *) agg->plan.targetlist, &inputs);
    List *quals = (List *) take_inputs((Node *) agg->plan.qual, &inputs);

    if (!would_batch(planning, child, inputs, demand))
        return;
    agg->plan.lefttree = project(planning, child, inputs);
    agg->plan.targetlist = tlist;
    agg->plan.qual = quals;
    agg->grpColIdx = keys;
}
