/* Walks a finished plan, through only the kinds of node that are known to be safe. */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "executor/join.h"
#include "executor/node.h"
#include "executor/panel/node.h"
#include "executor/race.h"
#include "expression/stand_in.h"
#include "planner/children.h"
#include "planner/foreign.h"
#include "planner/rewrite/calls.h"
#include "planner/rewrite/literal_tests.h"
#include "planner/rewrite/plans.h"
#include "planner/rewrite/span_calls.h"
#include "planner/scan/payoff.h"
#include "settings.h"

/* With fewer rows, looking at a pattern takes longer than a simpler one saves. */
#define TESTED_ROWS_MIN 500

/* A regex can be so costly that its stand-in pays from this many rows on. */
#define REGEX_ROWS_MIN 16

/*
 * A statement that costs this much gets stand-ins whatever a node's rows are.  Any of its nodes may
 * be run over and over, and adding a stand-in takes no time in comparison.
 */
#define LARGE_STATEMENT_COST 100

typedef enum Shape
{
    UNKNOWN,      /* hands off it, and all that is below it */
    PASSES_ROWS,  /* it evaluates nothing that is worth a look */
    EVALUATES,    /* its quals and target list are used for nothing but to be evaluated */
    BATCHES_TERMS /* one of ours, whose terms have to stay as they are */
} Shape;

static Shape
shape_of_custom(const CustomScan *scan)
{
    if (scan->methods == &gs_race_methods || gs_names_chunk_append(scan->methods->CustomName))
        return PASSES_ROWS;
    if (scan->methods == &gs_meter_methods || scan->methods == &gs_result_methods)
        return EVALUATES;
    return gs_is_batch_node(&scan->scan.plan) || scan->methods == &gs_join_methods ? BATCHES_TERMS
                                                                                   : UNKNOWN;
}

/* A ForeignScan is unknown, since its wrapper may read its expressions, or replace them. */
static Shape
shape_of(const Plan *plan)
{
    switch (nodeTag(plan))
    {
        case T_SeqScan:
        case T_SampleScan:
        case T_IndexScan:
        case T_IndexOnlyScan:
        case T_BitmapHeapScan:
        case T_TidScan:
        case T_TidRangeScan:
        case T_SubqueryScan:
        case T_FunctionScan:
        case T_ValuesScan:
        case T_CteScan:
        case T_NamedTuplestoreScan:
        case T_WorkTableScan:
        case T_NestLoop:
        case T_MergeJoin:
        case T_HashJoin:
        case T_Result:
        case T_ProjectSet:
        case T_Agg:
        case T_Group:
        case T_WindowAgg:
            return EVALUATES;
        case T_Append:
        case T_MergeAppend:
        case T_RecursiveUnion:
        case T_Sort:
        case T_IncrementalSort:
        case T_Material:
        case T_Memoize:
        case T_Hash:
        case T_Unique:
        case T_SetOp:
        case T_Gather:
        case T_GatherMerge:
        case T_Limit:
        case T_LockRows:
        case T_ModifyTable:
            return PASSES_ROWS;
        case T_CustomScan:
            return shape_of_custom((const CustomScan *) plan);
        default:
            return UNKNOWN;
    }
}

/*
 * The node's list of expressions besides its quals and target list; NULL if it has none.  Our own
 * nodes find their terms by comparing with that list, so a change has to be made in both.
 */
static List **
other_expressions(Plan *plan)
{
    if (IsA(plan, NestLoop) || IsA(plan, MergeJoin) || IsA(plan, HashJoin))
        return &((Join *) plan)->joinqual;
    if (IsA(plan, CustomScan))
        return &((CustomScan *) plan)->custom_exprs;
    return IsA(plan, FunctionScan) ? &((FunctionScan *) plan)->functions : NULL;
}

static void
rewrite_node(PlannedStmt *statement, Plan *plan, Node *(*rewrite)(Node *, void *) )
{
    List **others = other_expressions(plan);

    plan->qual = (List *) rewrite((Node *) plan->qual, statement);
    plan->targetlist = (List *) rewrite((Node *) plan->targetlist, statement);
    if (others)
        *others = (List *) rewrite((Node *) *others, statement);
}

typedef struct Contents
{
    bool has_test;
    bool has_call;
    double stand_in_rows; /* from which a stand-in is worth having; 0 if there is none to have */
} Contents;

static bool
note_contents(Node *node, void *context)
{
    Contents *contents = context;
    GsTerm term;

    if (!node || IsA(node, Var) || IsA(node, Const))
        return false;
    contents->has_test = contents->has_test || gs_may_be_literal_test(node);
    if (contents->stand_in_rows != REGEX_ROWS_MIN && gs_deserves_stand_in(node, &term))
        contents->stand_in_rows =
            term.predicate.syntax == GS_SYNTAX_REGEX ? REGEX_ROWS_MIN : TESTED_ROWS_MIN;
    contents->has_call |= gs_is_span_call(node);
    return expression_tree_walker(node, note_contents, context);
}

/* A finished plan records only the rows that pass, so the others are guessed from its cost. */
static double
rows_evaluated(const Plan *plan, Oid table)
{
    QualCost quals;

    if (plan->lefttree && !IsA(plan, BitmapHeapScan))
        return Max(plan->plan_rows, plan->lefttree->plan_rows);
    if (!plan->qual)
        return plan->plan_rows;

    bool reads_at_random = OidIsValid(table) && !IsA(plan, SeqScan);

    cost_qual_eval(&quals, plan->qual, NULL);
    return Max(plan->plan_rows, (plan->total_cost - plan->startup_cost) /
                                    (quals.per_tuple + 2 * cpu_tuple_cost +
                                     (reads_at_random ? random_page_cost : 0) + DBL_EPSILON));
}

static Oid
scanned_table(const PlannedStmt *statement, const Plan *plan)
{
    bool scans = IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, BitmapHeapScan) ||
                 (IsA(plan, CustomScan) && ((const Scan *) plan)->scanrelid > 0);

    return scans ? rt_fetch(((const Scan *) plan)->scanrelid, statement->rtable)->relid
                 : InvalidOid;
}

static Node *
use_stand_ins(Node *expression, void *statement)
{
    List *functions = NIL;
    ListCell *cell;

    expression = gs_use_stand_ins(expression, &functions);
    foreach(cell, functions)
        gs_depend_on_function(statement, lfirst_oid(cell));
    return expression;
}

/*
 * "fraction" is the share of the node's rows that the Limits above it are expected to read, and
 * "loops" is how often it is expected to run.
 */
static void
simplify_node(PlannedStmt *statement, Plan *plan, Shape shape, double fraction, double loops)
{
    List **others = other_expressions(plan);
    Contents contents = {0};
    ListCell *cell;

    note_contents((Node *) plan->qual, &contents);
    foreach(cell, plan->targetlist)
        note_contents((Node *) lfirst_node(TargetEntry, cell)->expr, &contents);
    note_contents(others ? (Node *) *others : NULL, &contents);
    if (!contents.has_call && !contents.has_test && contents.stand_in_rows == 0)
        return;

    Oid table = scanned_table(statement, plan);
    double rows = rows_evaluated(plan, table);
    bool is_tiny =
        !gs_force && gs_is_tiny(plan->total_cost * (contents.has_call ? loops : 1), table);
    bool wants_stand_ins = contents.stand_in_rows > 0 && shape == EVALUATES &&
                           (gs_force || rows >= contents.stand_in_rows ||
                            statement->planTree->total_cost >= LARGE_STATEMENT_COST);

    if ((is_tiny && !wants_stand_ins) || !gs_may_take_builtins())
        return;
    if (contents.has_call && !is_tiny)
        rewrite_node(statement, plan, gs_rewrite_span_calls);
    if (contents.has_test && !is_tiny && shape == EVALUATES &&
        (gs_force || rows * fraction >= TESTED_ROWS_MIN))
        rewrite_node(statement, plan, gs_rewrite_tests);
    if (wants_stand_ins)
        rewrite_node(statement, plan, use_stand_ins);
}

static void
simplify(PlannedStmt *statement, Plan *plan, double fraction, double loops)
{
    Shape shape = plan ? shape_of(plan) : UNKNOWN;
    ListCell *cell;

    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (shape == UNKNOWN)
        return;
    if (shape != PASSES_ROWS)
        simplify_node(statement, plan, shape, fraction, loops);

    if (IsA(plan, Limit))
        fraction *= Min(plan->plan_rows / Max(plan->lefttree->plan_rows, 1), 1);
    else if (IsA(plan, Sort) || IsA(plan, Agg) || IsA(plan, Hash))
        fraction = 1;

    List *children = gs_plan_children(plan);

    foreach(cell, children)
    {
        bool is_rescanned = IsA(plan, NestLoop) && lfirst(cell) == plan->righttree;

        simplify(statement, lfirst(cell), fraction,
                 is_rescanned ? loops * Max(plan->lefttree->plan_rows, 1) : loops);
    }
}

/*
 * A subplan that takes values from outside may run for each row, up to the statement's whole cost.
 */
static double
subplan_loops(const PlannedStmt *statement, const Plan *subplan)
{
    if (!subplan || bms_is_empty(subplan->extParam))
        return 1;
    return Max(statement->planTree->total_cost / (subplan->total_cost + DBL_EPSILON), 1);
}

void
gs_simplify_expressions(PlannedStmt *statement)
{
    ListCell *cell;

    simplify(statement, statement->planTree, 1, 1);
    foreach(cell, statement->subplans)
        simplify(statement, lfirst(cell), 1, subplan_loops(statement, lfirst(cell)));
}
