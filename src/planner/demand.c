/* Works out from a query how much of a relation it reads, and what it computes there. */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "compat.h"
#include "expression/occurrences.h"
#include "planner/demand.h"

bool
gs_is_topmost(const PlannerInfo *root, const RelOptInfo *rel)
{
    return bms_is_subset(root->all_baserels,
                         IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids);
}

RelOptInfo *
gs_named_rel(PlannerInfo *root, RelOptInfo *rel)
{
    if (!IS_OTHER_REL(rel))
        return rel;
    return IS_JOIN_REL(rel) ? find_join_rel(root, rel->top_parent_relids)
                            : find_base_rel(root, bms_singleton_member(rel->top_parent_relids));
}

Oid
gs_table_of(const PlannerInfo *root, const RelOptInfo *rel)
{
    return IS_SIMPLE_REL(rel) && rel->rtekind == RTE_RELATION
               ? planner_rt_fetch(rel->relid, root)->relid
               : InvalidOid;
}

/* The order that the first step after scanning and joining needs, unless it hashes. */
static List *
order_needed(const PlannerInfo *root)
{
    const Query *query = root->parse;

    if (query->groupClause)
        return root->group_pathkeys;
    if (query->hasWindowFuncs)
        return root->window_pathkeys;
    return query->distinctClause ? root->distinct_pathkeys : root->sort_pathkeys;
}

/*
 * Whether this level is a subquery in FROM, and all that its parent reads.  The parent's other
 * subqueries, such as CTEs and those in WHERE, are planned before it has any base relations.
 */
static bool
is_only_source_of_parent(const PlannerInfo *root)
{
    return root->parent_root && bms_membership(root->parent_root->all_baserels) == BMS_SINGLETON;
}

/* As in a top ten: the groups are sorted by something other than a key, so all are needed first. */
static bool
sorts_all_groups(const PlannerInfo *root)
{
    return root->parse->groupClause && !root->parse->hasWindowFuncs &&
           !root->parse->distinctClause && root->sort_pathkeys &&
           !list_member_ptr(root->group_pathkeys, linitial(root->sort_pathkeys));
}

/* Whether what lies above the topmost scan or join reads all of its rows, if it reads any. */
static bool
reads_to_the_end(const PlannerInfo *root, bool is_ordered, bool caller_reads_all)
{
    const Query *query = root->parse;

    /* One row of aggregates, a sort and a hash table each need every row before they give any. */
    if ((query->hasAggs && !query->groupClause) || (order_needed(root) && !is_ordered) ||
        sorts_all_groups(root))
        return true;

    /* A window function's result can end a scan, and so can DISTINCT on constants. */
    if (query->limitCount || query->hasWindowFuncs || query->distinctClause)
        return false;

    /* The caller of a SELECT may stop at any row, but a statement that writes runs to its end. */
    if (query->commandType != CMD_SELECT)
        return true;
    if (!root->parent_root)
        return caller_reads_all;
    return is_only_source_of_parent(root) &&
           reads_to_the_end(root->parent_root, true, caller_reads_all);
}

bool
gs_query_may_stop(const PlannerInfo *root, List *pathkeys)
{
    return !reads_to_the_end(root, pathkeys != NIL, true);
}

/* A join stops reading one side if the other is empty, so a relation below one is never drained. */
GsDemand
gs_demand_on(PlannerInfo *root, const RelOptInfo *rel, List *pathkeys)
{
    bool expects_all = reads_to_the_end(root, pathkeys != NIL, false);
    GsDemand demand = {expects_all && gs_is_topmost(root, rel), expects_all, 1};

    /* From 1 up, tuple_fraction is a number of rows.  0 means all of them. */
    if (!expects_all && root->tuple_fraction > 0)
        demand.fraction = root->tuple_fraction < 1
                              ? root->tuple_fraction
                              : Min(root->tuple_fraction / Max(rel->rows, 1), 1);
    return demand;
}

static bool
is_grouped_by(const Query *query, const TargetEntry *entry)
{
    return entry->ressortgroupref != 0 &&
           get_sortgroupref_clause_noerr(entry->ressortgroupref, query->groupClause);
}

static bool
is_window_key(const Query *query, const TargetEntry *entry)
{
    ListCell *cell;

    foreach(cell, entry->ressortgroupref != 0 ? query->windowClause : NIL)
    {
        const WindowClause *window = lfirst(cell);

        if (get_sortgroupref_clause_noerr(entry->ressortgroupref, window->partitionClause) ||
            get_sortgroupref_clause_noerr(entry->ressortgroupref, window->orderClause))
            return true;
    }
    return false;
}

static bool
must_follow_sort(const TargetEntry *entry)
{
    return entry->ressortgroupref == 0 && (contain_volatile_functions((Node *) entry->expr) ||
                                           expression_returns_set((Node *) entry->expr));
}

/*
 * As make_sort_input_target decides: a costly column waits until after the sort if the query may
 * stop early, or if another column has to wait in any case.
 */
static bool
is_computed_after_sort(PlannerInfo *root, const TargetEntry *entry)
{
    QualCost cost;
    ListCell *cell;

    if (!root->parse->sortClause || entry->ressortgroupref != 0)
        return false;
    if (must_follow_sort(entry))
        return true;
    cost_qual_eval_node(&cost, (Node *) entry->expr, root);
    if (cost.per_tuple <= 10 * cpu_operator_cost)
        return false;
    foreach(cell, root->processed_tlist)
        if (must_follow_sort(lfirst(cell)))
            return true;
    return root->parse->limitCount || root->tuple_fraction > 0;
}

static bool
is_computed_by_scan(PlannerInfo *root, const TargetEntry *entry)
{
    const Query *query = root->parse;

    if (query->groupClause || query->groupingSets || query->hasAggs || root->hasHavingQual)
        return is_grouped_by(query, entry);
    return query->hasWindowFuncs ? is_window_key(query, entry)
                                 : !is_computed_after_sort(root, entry);
}

List *
gs_foresee_outputs(PlannerInfo *root)
{
    List *outputs = NIL;
    ListCell *cell;

    foreach(cell, root->processed_tlist)
    {
        TargetEntry *entry = lfirst(cell);

        if (gs_contains_term((Node *) entry->expr) && is_computed_by_scan(root, entry))
            outputs = lappend(outputs, entry->expr);
    }
    return outputs ? (List *) gs_before_grouping(root, (Node *) outputs) : NIL;
}

bool
gs_workers_compute_outputs(PlannerInfo *root)
{
    ListCell *cell;

    foreach(cell, root->processed_tlist)
        if (!is_parallel_safe(root, lfirst(cell)) && is_computed_by_scan(root, lfirst(cell)))
            return false;
    return true;
}

/* Only that query is planned without any of the steps that come after the scans and joins. */
bool
gs_is_query_for_extreme(const PlannerInfo *root)
{
    const TargetEntry *output =
        list_length(root->processed_tlist) == 1 ? linitial(root->processed_tlist) : NULL;

    return root->parent_root && root->parent_root->parse->hasAggs && root->limit_tuples == 1 &&
           !root->upper_rels[UPPERREL_FINAL] && output && output->resname &&
           strcmp(output->resname, "agg_target") == 0;
}
