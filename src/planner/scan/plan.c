/* Sets a batch node's columns, quals and spec, for a table or for a child plan. */
#include "postgres.h"

#include "access/amapi.h"
#include "access/genam.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/rel.h"

#include "executor/node.h"
#include "planner/children.h"
#include "planner/scan/plan.h"
#include "timescale.h"

bool
gs_is_same_column(const Node *a, const Node *b)
{
    if (IsA(a, Var) && IsA(b, Var))
        return ((const Var *) a)->varno == ((const Var *) b)->varno &&
               ((const Var *) a)->varattno == ((const Var *) b)->varattno;
    return IsA(a, PlaceHolderVar) && IsA(b, PlaceHolderVar) &&
           ((const PlaceHolderVar *) a)->phid == ((const PlaceHolderVar *) b)->phid;
}

static Node *
use_columns(Node *node, void *tlist)
{
    ListCell *cell;

    if (node && (IsA(node, Var) || IsA(node, PlaceHolderVar)))
        foreach(cell, (List *) tlist)
            if (gs_is_same_column(node, (Node *) lfirst_node(TargetEntry, cell)->expr))
                return copyObjectImpl(lfirst_node(TargetEntry, cell)->expr);
    return expression_tree_mutator(node, use_columns, tlist);
}

void *
gs_use_columns(void *expression, List *tlist)
{
    return use_columns(expression, tlist);
}

static List *
columns_in(void *expression, int placeholder_flag)
{
    return pull_var_clause(expression, PVC_RECURSE_AGGREGATES | placeholder_flag);
}

void
gs_plan_on_table(CustomScan *scan, GsSpec *spec, const RelOptInfo *rel, List *leading)
{
    Plan *plan = &scan->scan.plan;

    scan->methods = OidIsValid(spec->index) ? &gs_index_methods : &gs_scan_methods;
    scan->scan.scanrelid = rel->relid;
    spec->nleading = list_length(leading);
    plan->qual = list_concat(leading, plan->qual);
    if (!OidIsValid(spec->index) && !(spec->flags & GS_COUNTS))
        scan->flags |= CUSTOMPATH_SUPPORT_BACKWARD_SCAN;

    /* Aggregates can come only from a custom_scan_tlist, which must then list the columns too. */
    if (spec->counted)
        scan->custom_scan_tlist =
            add_to_flat_tlist(NIL, columns_in(list_make3(plan->targetlist, plan->qual, spec->key),
                                              PVC_RECURSE_PLACEHOLDERS));
}

/* Removes from the child's list the quals that we want, and adds them to *taken. */
static List *
give_up_quals(List *own, List *wanted, List **taken)
{
    *taken = list_concat(*taken, list_intersection(own, wanted));
    return list_difference(own, wanted);
}

/*
 * Moves quals from the child's plan to ours, as postgres_fdw does for the local plan of a join.  A
 * path has no say in which quals its scan evaluates, so this cannot be done earlier.  One that the
 * child does not have has been answered by its index.
 */
static void
take_quals(Plan *plan, Plan *child, GsSourceKind kind)
{
    List *taken = NIL;

    child->qual = give_up_quals(child->qual, plan->qual, &taken);
    if (kind == GS_SOURCE_JOIN && ((Join *) child)->jointype == JOIN_INNER)
    {
        Join *join = (Join *) child;
        int had = list_length(join->joinqual);

        /* With fewer conditions, a row may have more than one partner. */
        join->joinqual = give_up_quals(join->joinqual, plan->qual, &taken);
        join->inner_unique &= list_length(join->joinqual) == had;
    }
    plan->qual = list_intersection(plan->qual, taken);
}

/*
 * A batch can read its child to the end.  To step back from there, an index scan starts anew, and
 * one with no order, such as a hash index that has grown since, may then give its rows in another.
 */
static bool
may_change_order(const Plan *plan)
{
    ListCell *cell;

    if (!plan)
        return false;
    if (IsA(plan, IndexScan))
    {
        Relation index = index_open(((const IndexScan *) plan)->indexid, NoLock);
        bool is_ordered = index->rd_indam->amcanorder;

        index_close(index, NoLock);
        return !is_ordered;
    }

    List *children = IsA(plan, Sort) || IsA(plan, Material) ? NIL : gs_plan_children(plan);

    foreach(cell, children)
        if (may_change_order(lfirst(cell)))
            return true;
    return false;
}

void
gs_plan_above_child(CustomScan *scan, GsSpec *spec, const RelOptInfo *rel, GsSourceKind kind,
                    Plan *child)
{
    Plan *plan = &scan->scan.plan;

    if (kind == GS_SOURCE_SCAN)
    {
        /* A one-time filter of the relation is put above our own node too. */
        if (IsA(child, Result))
            child = child->lefttree;
        take_quals(plan, child, kind);

        /* With plain columns, the scan computes nothing for a row that we reject. */
        child->targetlist = add_to_flat_tlist(
            NIL, columns_in(list_make3(child->targetlist, plan->qual, spec->terms),
                            PVC_RECURSE_PLACEHOLDERS));
    }
    else if (kind == GS_SOURCE_JOIN)
    {
        take_quals(plan, child, kind);
        plan->qual = gs_use_columns(plan->qual, child->targetlist);
        spec->terms = gs_use_columns(spec->terms, child->targetlist);
        child->targetlist =
            add_to_flat_tlist(child->targetlist, columns_in(plan->qual, PVC_INCLUDE_PLACEHOLDERS));
    }

    /* TimescaleDB's Appends have to be told which chunk each child reads, to be able to skip it. */
    if (rel->reloptkind == RELOPT_OTHER_MEMBER_REL && rel->rtekind == RTE_RELATION &&
        !rel->fdwroutine && gs_has_timescale())
        scan->scan.scanrelid = rel->relid;
    scan->methods = &gs_batch_methods;
    scan->custom_plans = list_make1(child);
    scan->custom_scan_tlist = copyObject(child->targetlist);
    if (!(spec->flags & GS_COUNTS) && ExecSupportsBackwardScan(child) && !may_change_order(child))
        scan->flags |= CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
}

void
gs_list_counts(CustomScan *scan, const PathTarget *target)
{
    ListCell *cell;

    foreach(cell, target->exprs)
        if (IsA(lfirst(cell), Aggref))
            scan->custom_scan_tlist =
                lappend(scan->custom_scan_tlist,
                        makeTargetEntry(copyObjectImpl(lfirst(cell)),
                                        (AttrNumber) (list_length(scan->custom_scan_tlist) + 1),
                                        NULL, false));
}
