/*
 * Counting inside the batch node.
 *
 * When an aggregate only counts, and its input follows from pattern results alone, rows with the
 * same results are interchangeable.  The node then sends one for each batch, with the number that
 * it stands for, and count(*) becomes the sum of those numbers.  Grouping, spilling and combining
 * the parallel workers' results all remain the stock aggregate's.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "utils/fmgroids.h"

#include "executor/join.h"
#include "executor/spec.h"
#include "planner/aggregate.h"
#include "planner/offload.h"
#include "planner/rule_join.h"
#include "planner/tree.h"

static bool
does_more_than_count(Node *node, void *unused)
{
    if (node && IsA(node, Aggref))
    {
        const Aggref *call = (Aggref *) node;

        /* A filter that is still here would be evaluated for fewer rows than it should be. */
        return call->aggfnoid != F_COUNT_ || DO_AGGSPLIT_COMBINE(call->aggsplit) ||
               (call->aggfilter && !IsA(call->aggfilter, Var));
    }
    return expression_tree_walker(node, does_more_than_count, unused);
}

static bool
can_merge(const Plan *plan)
{
    if (!gs_is_batch_node(plan))
        return false;

    GsSpec spec = gs_spec_load((const CustomScan *) plan);

    return gs_follows_from_answers(&spec, (Node *) list_make2(spec.quals, spec.outputs));
}

/* Whether every branch can give its rows a weight.  Sets *merges if any would merge rows. */
static bool
can_weigh(Plan *plan, bool *merges)
{
    ListCell *cell;

    if (gs_is_rule_join(plan))
    {
        GsJoinSpec spec = gs_join_spec_load((CustomScan *) plan);

        return (!spec.rules_are_outer || gs_join_emits_pairs(spec.type)) &&
               !contain_volatile_functions(
                   (Node *) list_make3(spec.join_quals, spec.quals, spec.outputs)) &&
               !contain_subplans((Node *) list_make2(spec.quals, spec.outputs)) &&
               can_weigh(spec.rules_are_outer ? plan->righttree : plan->lefttree, merges);
    }
    if (!IsA(plan, Append))
    {
        *merges |= can_merge(plan);
        return gs_is_batch_node(plan) || (is_projection_capable_plan(plan) &&
                                          !IsA(plan, CustomScan) && !IsA(plan, ForeignScan));
    }
    foreach(cell, ((Append *) plan)->appendplans)
        if (!can_weigh(lfirst(cell), merges))
            return false;
    return true;
}

static List *
append_column(List *tlist, void *expression)
{
    return lappend(list_copy(tlist),
                   makeTargetEntry(expression, (AttrNumber) (list_length(tlist) + 1), NULL, false));
}

/* How EXPLAIN shows a weight.  It is never evaluated. */
static Aggref *
weight_label(void)
{
    Aggref *label = makeNode(Aggref);

    label->aggfnoid = F_COUNT_;
    label->aggtype = INT4OID;
    label->aggstar = true;
    label->aggkind = AGGKIND_NORMAL;
    return label;
}

static Var *
weight_var(int varno, int column)
{
    return makeVar(varno, (AttrNumber) column, INT4OID, -1, InvalidOid, 0);
}

static Const *
weight_of_one(void)
{
    return makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(1), false, true);
}

static void add_weight(Plan *plan);

/* A pair weighs what its text row does, and a rule that has no partner is one row. */
static void
add_join_weight(CustomScan *scan)
{
    GsJoinSpec spec = gs_join_spec_load(scan);
    Plan *text = spec.rules_are_outer ? scan->scan.plan.righttree : scan->scan.plan.lefttree;
    CoalesceExpr *weight = makeNode(CoalesceExpr);

    add_weight(text);
    weight->coalescetype = INT4OID;
    weight->args = list_make2(
        weight_var(spec.rules_are_outer ? INNER_VAR : OUTER_VAR, list_length(text->targetlist)),
        weight_of_one());
    scan->custom_scan_tlist = spec.outputs = append_column(spec.outputs, weight);
    gs_join_spec_store(scan, &spec);
}

static void
add_weight(Plan *plan)
{
    int column = list_length(plan->targetlist) + 1;
    void *weight = weight_of_one();
    ListCell *cell;

    if (IsA(plan, Append))
    {
        foreach(cell, ((Append *) plan)->appendplans)
            add_weight(lfirst(cell));
        weight = weight_var(OUTER_VAR, column);
    }
    else if (gs_is_rule_join(plan))
    {
        add_join_weight((CustomScan *) plan);
        weight = weight_var(INDEX_VAR, column);
    }
    else if (gs_is_batch_node(plan))
    {
        CustomScan *scan = (CustomScan *) plan;
        GsSpec spec = gs_spec_load(scan);

        spec.flags |= can_merge(plan) ? GS_MERGES : 0;
        spec.outputs = append_column(spec.outputs, weight_var(INNER_VAR, GS_WEIGHT_COLUMN));
        gs_spec_store(scan, &spec);
        scan->custom_scan_tlist = append_column(scan->custom_scan_tlist, weight_label());
        weight = weight_var(INDEX_VAR, column);
    }
    plan->targetlist = append_column(plan->targetlist, weight);
}

/* A sum of no rows is NULL.  The count that combines partial results skips those by itself. */
static Node *
sum_weights(Node *node, void *weight)
{
    if (!node || !IsA(node, Aggref))
        return expression_tree_mutator(node, sum_weights, weight);

    Aggref *sum = copyObject((Aggref *) node);

    sum->aggfnoid = F_SUM_INT4;
    sum->aggstar = false;
    sum->aggargtypes = list_make1_oid(INT4OID);
    sum->args = append_column(NIL, weight);
    if (sum->aggsplit != AGGSPLIT_SIMPLE)
        return (Node *) sum;

    CoalesceExpr *count = makeNode(CoalesceExpr);

    count->coalescetype = INT8OID;
    count->args = list_make2(sum, makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
                                            Int64GetDatum(0), false, FLOAT8PASSBYVAL));
    return (Node *) count;
}

void
gs_push_down_counting(Agg *agg)
{
    Plan *plan = &agg->plan;
    bool merges = false;

    if (agg->groupingSets || !gs_is_blocking(plan) || !can_weigh(plan->lefttree, &merges) ||
        !merges || does_more_than_count((Node *) gs_plan_expressions(plan), NULL))
        return;
    add_weight(plan->lefttree);

    Var *weight = weight_var(OUTER_VAR, list_length(plan->lefttree->targetlist));

    plan->targetlist = (List *) sum_weights((Node *) plan->targetlist, weight);
    plan->qual = (List *) sum_weights((Node *) plan->qual, weight);
}
