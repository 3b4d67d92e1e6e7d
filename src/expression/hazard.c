/*
 * A relation's hazard is found from the query, not from any one plan for it: it is the worst of
 * all the expressions that a plan could evaluate, down through subqueries, CTEs and SubPlans.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "expression/harmless.h"
#include "expression/hazard.h"

typedef struct Survey
{
    PlannerInfo *root; /* of the query level being looked at */
    GsHazard worst;
    List *visited; /* levels; without this, a chain of CTEs could take exponential time */
} Survey;

static void survey_query(Survey *survey, PlannerInfo *root);

static void
note(Survey *survey, GsHazard hazard)
{
    if (hazard > survey->worst)
        survey->worst = hazard;
}

/* Any subplan may fail, if only by returning more than one row. */
static void
survey_subplan(Survey *survey, const SubPlan *subplan)
{
    note(survey, survey->root ? GS_MAY_FAIL : GS_HAS_EFFECTS);
    if (survey->root)
        survey_query(survey, list_nth(survey->root->glob->subroots, subplan->plan_id - 1));
}

/* An InitPlan runs when its parameter is first read.  Other parameters are only values. */
static void
survey_parameter(Survey *survey, const Param *parameter)
{
    ListCell *cell;

    if (parameter->paramkind == PARAM_EXTERN)
        return;
    if (parameter->paramkind != PARAM_EXEC || !survey->root)
        note(survey, GS_HAS_EFFECTS);
    for (PlannerInfo *level = survey->root; level; level = level->parent_root)
        foreach(cell, level->init_plans)
            if (list_member_int(lfirst_node(SubPlan, cell)->setParam, parameter->paramid))
                survey_subplan(survey, lfirst(cell));
}

static bool
is_volatile(Oid function, void *unused)
{
    return func_volatile(function) == PROVOLATILE_VOLATILE;
}

/* Counting cannot overflow, and the least or greatest string is found by comparing. */
static bool
is_harmless_aggregate(const Aggref *call)
{
    return call->aggfnoid == F_COUNT_ || call->aggfnoid == F_COUNT_ANY ||
           ((call->aggfnoid == F_MIN_TEXT || call->aggfnoid == F_MAX_TEXT) &&
            OidIsValid(call->inputcollid));
}

/* The hazard of this node alone, without its arguments. */
static GsHazard
node_hazard(Node *node)
{
    if (IsA(node, NextValueExpr) || check_functions_in_node(node, is_volatile, NULL))
        return GS_HAS_EFFECTS;

    switch (nodeTag(node))
    {
        case T_FuncExpr:
        case T_OpExpr:
        case T_DistinctExpr:
        case T_NullIfExpr:
        case T_ScalarArrayOpExpr:
        case T_CoerceViaIO:
            return gs_call_is_harmless(node) ? GS_HARMLESS : GS_MAY_FAIL;
        case T_Aggref:
            return is_harmless_aggregate((Aggref *) node) ? GS_HARMLESS : GS_MAY_FAIL;
        case T_ArrayExpr:
            return ((ArrayExpr *) node)->multidims ? GS_MAY_FAIL : GS_HARMLESS;
        case T_Var:
        case T_PlaceHolderVar:
        case T_Const:
        case T_RelabelType:
        case T_BoolExpr:
        case T_NullTest:
        case T_BooleanTest:
        case T_CaseExpr:
        case T_CaseTestExpr:
        case T_CoalesceExpr:
        case T_FieldSelect:
        case T_SQLValueFunction:
        case T_List:
        case T_TargetEntry:
        case T_SortGroupClause:
        case T_RangeTblFunction:
        case T_RangeTblRef:
        case T_FromExpr:
        case T_JoinExpr:
            return GS_HARMLESS;
        default:
            return GS_MAY_FAIL;
    }
}

/* Returns true, which ends the walk, once nothing can make the hazard worse. */
static bool
survey_expression(Node *node, void *context)
{
    Survey *survey = context;
    GsTerm term;

    if (!node)
        return false;
    CHECK_FOR_INTERRUPTS();
    if (IsA(node, RestrictInfo))
        return survey_expression((Node *) ((RestrictInfo *) node)->clause, survey);
    if (survey->worst == GS_HARMLESS && gs_term_recognize(node, &term) &&
        gs_term_is_harmless(&term))
        return survey_expression((Node *) term.subject, survey);

    if (IsA(node, Param))
        survey_parameter(survey, (Param *) node);
    else if (IsA(node, SubPlan))
        survey_subplan(survey, (SubPlan *) node);
    else
        note(survey, node_hazard(node));
    return survey->worst == GS_HAS_EFFECTS ||
           expression_tree_walker(node, survey_expression, survey);
}

/* A CteScan runs the CTE's own plan as far as it reads. */
static PlannerInfo *
find_cte(PlannerInfo *root, const RangeTblEntry *entry)
{
    ListCell *cte;
    ListCell *plan;

    for (Index level = 0; level < entry->ctelevelsup; level++)
        root = root->parent_root;
    forboth(cte, root->parse->cteList, plan, root->cte_plan_ids)
        if (strcmp(lfirst_node(CommonTableExpr, cte)->ctename, entry->ctename) == 0)
            return list_nth(root->glob->subroots, lfirst_int(plan) - 1);
    elog(ERROR, "could not find the plan of CTE \"%s\"", entry->ctename);
    pg_unreachable();
}

/* "has_started": the relation has given a row, so a function in FROM has run to its end. */
static void
survey_source(Survey *survey, const RelOptInfo *rel, bool has_started)
{
    RangeTblEntry *entry = planner_rt_fetch(rel->relid, survey->root);

    switch (entry->rtekind)
    {
        case RTE_RELATION:
            /* A foreign data wrapper or a sampling method runs code of which we know nothing. */
            if (entry->relkind == RELKIND_FOREIGN_TABLE || entry->tablesample)
                note(survey, GS_MAY_FAIL);
            break;
        case RTE_SUBQUERY:
            survey_query(survey, rel->subroot);
            break;
        case RTE_CTE:
            /* The work table of a recursive CTE holds rows that were computed earlier. */
            if (!entry->self_reference)
                survey_query(survey, find_cte(survey->root, entry));
            break;
        case RTE_FUNCTION:
        case RTE_TABLEFUNC:
            if (!has_started)
                survey_expression((Node *) list_make2(entry->functions, entry->tablefunc), survey);
            break;
        case RTE_VALUES:
            survey_expression((Node *) entry->values_lists, survey);
            break;
        case RTE_NAMEDTUPLESTORE:
        case RTE_RESULT:
            break;
        default:
            note(survey, GS_HAS_EFFECTS);
    }
}

/* The columns that a member of a UNION ALL passes up can be expressions. */
static void
survey_scan(Survey *survey, RelOptInfo *rel, bool has_started, List *except)
{
    PlannerInfo *root = survey->root;
    ListCell *cell;

    check_stack_depth();
    if (!rel || IS_DUMMY_REL(rel))
        return;
    survey_expression((Node *) list_difference_ptr(rel->baserestrictinfo, except), survey);
    if (!planner_rt_fetch(rel->relid, root)->inh)
    {
        survey_source(survey, rel, has_started);
        return;
    }
    foreach(cell, root->append_rel_list)
    {
        const AppendRelInfo *member = lfirst(cell);

        if (member->parent_relid != rel->relid)
            continue;
        survey_expression((Node *) member->translated_vars, survey);
        survey_scan(survey, root->simple_rel_array[member->child_relid], false, NIL);
    }
}

static void
survey_query(Survey *survey, PlannerInfo *root)
{
    PlannerInfo *outer_root = survey->root;

    /* A subquery has no root if it was found to be empty. */
    if (!root || list_member_ptr(survey->visited, root))
        return;

    const Query *query = root->parse;

    survey->visited = lappend(survey->visited, root);
    survey->root = root;
    if (query->commandType != CMD_SELECT || query->rowMarks)
        note(survey, GS_HAS_EFFECTS);
    if (root->hasRecursion)
        note(survey, GS_MAY_FAIL);
    survey_expression((Node *) list_make5(root->processed_tlist, query->jointree, query->havingQual,
                                          query->limitCount, query->limitOffset),
                      survey);
    for (int i = 1; i < root->simple_rel_array_size; i++)
        if (root->simple_rel_array[i] && root->simple_rel_array[i]->reloptkind == RELOPT_BASEREL)
            survey_scan(survey, root->simple_rel_array[i], false, NIL);
    survey->root = outer_root;
}

/* Equalities are kept in equivalence classes, and the other join clauses with their relations. */
static void
survey_join(Survey *survey, const RelOptInfo *join, List *except)
{
    PlannerInfo *root = survey->root;
    ListCell *cell;

    for (int i = -1; (i = bms_next_member(join->relids, i)) >= 0;)
    {
        RelOptInfo *rel = root->simple_rel_array[i];

        survey_scan(survey, rel, false, NIL);
        foreach(cell, rel ? rel->joininfo : NIL)
            if (bms_is_subset(lfirst_node(RestrictInfo, cell)->required_relids, join->relids) &&
                !list_member_ptr(except, lfirst(cell)))
                survey_expression(lfirst(cell), survey);
    }
    foreach(cell, root->eq_classes)
        survey_expression((Node *) lfirst_node(EquivalenceClass, cell)->ec_sources, survey);
}

GsHazard
gs_expression_hazard(PlannerInfo *root, void *expression)
{
    Survey survey = {root};

    survey_expression(expression, &survey);
    return survey.worst;
}

static GsHazard
relation_hazard(PlannerInfo *root, RelOptInfo *rel, bool has_started, List *except)
{
    Survey survey = {root};
    ListCell *cell;

    if (IS_JOIN_REL(rel))
        survey_join(&survey, rel, except);
    else
        survey_scan(&survey, rel, has_started, except);
    foreach(cell, root->placeholder_list)
    {
        const PlaceHolderInfo *placeholder = lfirst(cell);

        if (bms_overlap(placeholder->ph_eval_at,
                        IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids))
            survey_expression((Node *) placeholder->ph_var, &survey);
    }
    return survey.worst;
}

GsHazard
gs_read_ahead_hazard(PlannerInfo *root, RelOptInfo *rel, List *except)
{
    return relation_hazard(root, rel, true, except);
}

GsHazard
gs_relation_hazard(PlannerInfo *root, RelOptInfo *rel)
{
    return relation_hazard(root, rel, false, NIL);
}
