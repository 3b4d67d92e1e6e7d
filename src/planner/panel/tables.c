/* Finds a relation's members and their indexes, and translates between their columns. */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "expression/eligibility.h"
#include "planner/foreign.h"
#include "planner/hypertable.h"
#include "planner/panel/tables.h"
#include "planner/scan/index_path.h"

static bool
is_heap(const RangeTblEntry *entry)
{
    Relation table = table_open(entry->relid, NoLock);
    bool result = table->rd_tableam == GetHeapamTableAmRoutine();

    table_close(table, NoLock);
    return result;
}

static bool
is_member_of(const RelOptInfo *member, const RelOptInfo *rel)
{
    return member && !IS_DUMMY_REL((RelOptInfo *) member) &&
           (member == rel ||
            (IS_OTHER_REL(member) && bms_equal(member->top_parent_relids, rel->relids)));
}

/*
 * Row locks need a stock scan, for EvalPlanQual.  The engines test every row, so they cannot be
 * used where some are hidden from the user.
 */
List *
gs_panel_members(PlannerInfo *root, RelOptInfo *rel)
{
    if (!IS_SIMPLE_REL(rel) || rel->rtekind != RTE_RELATION || IS_DUMMY_REL(rel))
        return NIL;

    const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
    CmdType command = root->parse->commandType;
    List *members = NIL;

    if (entry->tablesample || entry->securityQuals || root->qual_security_level > 0 ||
        root->rowMarks || !bms_is_empty(rel->lateral_relids) ||
        (command != CMD_SELECT && command != CMD_INSERT) || gs_general_obstacle() ||
        !gs_may_take_builtins())
        return NIL;
    if (!entry->inh)
        return is_heap(entry) ? list_make1(rel) : NIL;
    for (int i = 1; i < root->simple_rel_array_size; i++)
    {
        RelOptInfo *member = root->simple_rel_array[i];

        if (!is_member_of(member, rel))
            continue;

        bool is_table = !planner_rt_fetch(i, root)->inh;

        if ((member != rel && gs_has_foreign_path(member)) ||
            (is_table && !is_heap(planner_rt_fetch(i, root))))
            return NIL;
        if (is_table)
            members = lappend(members, member);
    }
    return members;
}

List *
gs_usable_indexes(const RelOptInfo *member)
{
    List *indexes = NIL;
    ListCell *cell;

    foreach(cell, enable_indexscan ? member->indexlist : NIL)
    {
        IndexOptInfo *index = lfirst(cell);

        if (gs_is_own_index_info(index) && !index->hypothetical &&
            (!index->indpred || index->predOK))
            indexes = lappend(indexes, index);
    }
    return indexes;
}

List *
gs_index_columns(const IndexOptInfo *index)
{
    List *columns = NIL;
    ListCell *cell;

    foreach(cell, index->indextlist)
        columns = lappend(columns, gs_strip_relabeling(lfirst_node(TargetEntry, cell)->expr));
    return columns;
}

List *
gs_to_member(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *member, List *expressions)
{
    return member == rel ? expressions
                         : (List *) gs_translate_to_child(root, (Node *) expressions, member, rel);
}

typedef struct Renaming
{
    Oid member;
    Oid named;
    Index number;
    bool has_failed;
} Renaming;

/* A partition or child has its parent's columns under the same names. */
static Node *
rename_columns(Node *node, void *context)
{
    Renaming *renaming = context;

    if (!node || !IsA(node, Var))
        return expression_tree_mutator(node, rename_columns, context);

    Var *column = copyObject((Var *) node);

    column->varattno =
        column->varattno > 0
            ? get_attnum(renaming->named, get_attname(renaming->member, column->varattno, false))
            : InvalidAttrNumber;
    column->varattnosyn = column->varattno;
    column->varnosyn = column->varno = (int) renaming->number;
    renaming->has_failed |= column->varattno == InvalidAttrNumber;
    return (Node *) column;
}

List *
gs_from_member(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *member, List *expressions)
{
    List *result = NIL;
    ListCell *cell;

    if (member == rel)
        return expressions;
    foreach(cell, expressions)
    {
        Renaming renaming = {planner_rt_fetch(member->relid, root)->relid,
                             planner_rt_fetch(rel->relid, root)->relid, rel->relid};
        Node *renamed = rename_columns(lfirst(cell), &renaming);

        if (!renaming.has_failed)
            result = lappend(result, renamed);
    }
    return result;
}

static bool
has_parameter(Node *node, void *unused)
{
    return node && (IsA(node, Param) || expression_tree_walker(node, has_parameter, unused));
}

static bool
is_known_only_while_running(Node *qual)
{
    return has_parameter(qual, NULL) || contain_mutable_functions(qual);
}

/*
 * Which columns divide a hypertable is for TimescaleDB to know, so any test but a pattern counts.
 */
static bool
may_exclude_chunks(const RelOptInfo *hypertable)
{
    ListCell *cell;

    foreach(cell, hypertable->baserestrictinfo)
    {
        Node *qual = (Node *) lfirst_node(RestrictInfo, cell)->clause;

        if (is_known_only_while_running(qual) && !gs_contains_term(qual))
            return true;
    }
    return false;
}

static bool
may_prune_while_running(const RelOptInfo *partitioned)
{
    Bitmapset *keys = NULL;
    ListCell *cell;

    for (int i = 0; i < partitioned->part_scheme->partnatts; i++)
        pull_varattnos((Node *) partitioned->partexprs[i], partitioned->relid, &keys);
    foreach(cell, partitioned->baserestrictinfo)
    {
        Node *qual = (Node *) lfirst_node(RestrictInfo, cell)->clause;
        Bitmapset *columns = NULL;

        pull_varattnos(qual, partitioned->relid, &columns);
        if (bms_overlap(columns, keys) && is_known_only_while_running(qual))
            return true;
    }
    return false;
}

bool
gs_loses_pruning(PlannerInfo *root, RelOptInfo *rel, bool has_streamed, List *residuals)
{
    bool skips_segments = !has_streamed && !is_known_only_while_running((Node *) residuals);

    if (gs_may_scan_hypertable(root, rel))
        return !skips_segments && may_exclude_chunks(rel);
    for (int i = 1; rel->part_scheme && i < root->simple_rel_array_size; i++)
    {
        const RelOptInfo *member = root->simple_rel_array[i];

        if (is_member_of(member, rel) && member->part_scheme &&
            !(skips_segments && member->part_scheme->strategy == PARTITION_STRATEGY_RANGE) &&
            may_prune_while_running(member))
            return true;
    }
    return false;
}
