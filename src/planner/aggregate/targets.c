/* Builds the targets of an aggregation's input: for arguments, and for partial counts. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "expression/hazard.h"
#include "expression/occurrences.h"
#include "planner/aggregate/targets.h"

static bool
find_aggregates(Node *node, void *context)
{
    List **found = context;

    if (!node || !IsA(node, Aggref))
        return expression_tree_walker(node, find_aggregates, context);
    *found = list_append_unique(*found, node);
    return false;
}

GsGrouping
gs_describe_grouping(PlannerInfo *root, const RelOptInfo *output, const GroupPathExtraData *extra)
{
    GsGrouping grouping = {gs_group_clause(root)};

    grouping.keys = get_sortgrouplist_exprs(grouping.clauses, extra->targetList);
    grouping.results = list_concat_copy(output->reltarget->exprs, (List *) extra->havingQual);
    find_aggregates((Node *) grouping.results, &grouping.aggregates);
    return grouping;
}

static List *
add_if_movable(List *arguments, Expr *expression)
{
    bool is_movable = gs_contains_term((Node *) expression) &&
                      !contain_volatile_functions((Node *) expression) &&
                      !contain_subplans((Node *) expression);

    return is_movable ? list_append_unique(arguments, expression) : arguments;
}

/* An aggregate evaluates its arguments for the rows that pass its filter; the input, for all. */
List *
gs_movable_arguments(PlannerInfo *root, const GsGrouping *grouping)
{
    List *arguments = NIL;
    ListCell *cell;
    ListCell *argument;

    foreach(cell, grouping->aggregates)
    {
        const Aggref *call = lfirst(cell);

        arguments = add_if_movable(arguments, call->aggfilter);
        foreach(argument, call->args)
            if (!call->aggfilter || gs_expression_hazard(root, lfirst(argument)) == GS_HARMLESS)
                arguments = add_if_movable(arguments, lfirst_node(TargetEntry, argument)->expr);
    }
    return arguments;
}

typedef struct Columns
{
    PathTarget *target;
    bool skips_aggregates;
} Columns;

/* Adds the columns that the expression reads, except through what the target already has. */
static bool
add_columns(Node *node, void *context)
{
    Columns *columns = context;

    if (!node || list_member(columns->target->exprs, node) ||
        (IsA(node, Aggref) && columns->skips_aggregates))
        return false;
    if (!IsA(node, Var) && !IsA(node, PlaceHolderVar))
        return expression_tree_walker(node, add_columns, context);
    add_column_to_pathtarget(columns->target, (Expr *) node, 0);
    return false;
}

static PathTarget *
target_of_keys(const GsGrouping *grouping)
{
    PathTarget *target = create_empty_pathtarget();
    ListCell *clause;
    ListCell *key;

    forboth(clause, grouping->clauses, key, grouping->keys)
        add_column_to_pathtarget(target, lfirst(key),
                                 lfirst_node(SortGroupClause, clause)->tleSortGroupRef);
    return target;
}

PathTarget *
gs_input_target(PlannerInfo *root, const GsGrouping *grouping, List *arguments)
{
    PathTarget *target = target_of_keys(grouping);

    add_new_columns_to_pathtarget(target, arguments);
    add_columns((Node *) grouping->results, &(Columns){target, false});
    return set_pathtarget_cost_width(root, target);
}

PathTarget *
gs_group_target(const GsGrouping *grouping, List *others)
{
    PathTarget *target = target_of_keys(grouping);

    add_columns((Node *) list_make2(grouping->results, others), &(Columns){target, true});
    return target;
}

PathTarget *
gs_partial_target(PlannerInfo *root, const GsGrouping *grouping)
{
    PathTarget *target = gs_group_target(grouping, NIL);
    ListCell *cell;

    foreach(cell, grouping->aggregates)
    {
        Aggref *partial = copyObject(lfirst_node(Aggref, cell));

        mark_partial_aggref(partial, AGGSPLIT_INITIAL_SERIAL);
        add_column_to_pathtarget(target, (Expr *) partial, 0);
    }
    return set_pathtarget_cost_width(root, target);
}

/* Not an AND, which would go on to the argument where the filter is NULL. */
static Expr *
only_if(Expr *filter, Expr *condition)
{
    CaseWhen *passes = makeNode(CaseWhen);
    CaseExpr *choice = makeNode(CaseExpr);

    passes->expr = filter;
    passes->result = condition;
    choice->casetype = BOOLOID;
    choice->args = list_make1(passes);
    choice->defresult = (Expr *) makeBoolConst(false, false);
    return (Expr *) choice;
}

static Expr *
count_condition(const Aggref *call)
{
    if (call->aggstar)
        return call->aggfilter ? call->aggfilter : (Expr *) makeBoolConst(true, false);

    NullTest *has_value = makeNode(NullTest);

    has_value->arg = linitial_node(TargetEntry, call->args)->expr;
    has_value->nulltesttype = IS_NOT_NULL;
    return call->aggfilter ? only_if(call->aggfilter, (Expr *) has_value) : (Expr *) has_value;
}

bool
gs_only_counts(const GsGrouping *grouping, List **conditions)
{
    ListCell *cell;

    *conditions = NIL;
    foreach(cell, grouping->aggregates)
    {
        const Aggref *call = lfirst(cell);

        if ((call->aggfnoid != F_COUNT_ && call->aggfnoid != F_COUNT_ANY) || call->aggdistinct ||
            call->aggorder)
            return false;
        *conditions = lappend(*conditions, count_condition(call));
    }
    return true;
}
