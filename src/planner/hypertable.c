/*
 * TimescaleDB's hooks run before ours or after them, by which library was loaded first.  All of
 * this has to hold in either order.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "planner/foreign.h"
#include "planner/hypertable.h"
#include "planner/notes.h"
#include "planner/scan/batch_path.h"
#include "planner/scan/choice.h"
#include "planner/scan/leaves.h"
#include "timescale.h"

bool
gs_may_scan_hypertable(PlannerInfo *root, const RelOptInfo *rel)
{
    return IS_SIMPLE_REL(rel) && rel->rtekind == RTE_RELATION &&
           planner_rt_fetch(rel->relid, root)->inh && !rel->part_scheme && gs_has_timescale();
}

bool
gs_may_write_hypertable(PlannerInfo *root)
{
    const Query *query = root->parse;

    return query->commandType != CMD_SELECT && query->commandType != CMD_INSERT &&
           gs_may_be_hypertable(planner_rt_fetch(query->resultRelation, root)->relid);
}

bool
gs_must_defer_paths(PlannerInfo *root, const RelOptInfo *rel)
{
    return (rel->joininfo || rel->has_eclass_joins) && rel->rtekind == RTE_RELATION &&
           !planner_rt_fetch(rel->relid, root)->inh && gs_has_timescale() &&
           !get_rel_relispartition(planner_rt_fetch(rel->relid, root)->relid) &&
           gs_may_be_hypertable(planner_rt_fetch(rel->relid, root)->relid);
}

/*
 * A leaf is one child of an Append.  Returns a path of ours that gives the same rows, in any order
 * that the leaf promises, or else the leaf itself.
 */
static Path *
replacement_for(PlannerInfo *root, Path *leaf)
{
    GsGoal goal = {leaf->pathtarget};
    Path *ours = NULL;

    /* Any notes so far are about the chunk's heap, which is empty or nearly so. */
    if (gs_is_columnar_scan(leaf))
        gs_forget_notes(root, leaf->parent);
    if (gs_is_columnar_scan(leaf) ||
        (gs_must_defer_paths(root, leaf->parent) && !gs_choice_of_path(leaf)))
        ours = leaf->pathkeys || leaf->param_info ? gs_batch_path(root, leaf, &goal, true)
                                                  : gs_best_for_leaf(root, leaf, &goal);
    return ours && ours->parallel_safe >= leaf->parallel_safe &&
                   ours->total_cost <= leaf->total_cost
               ? ours
               : leaf;
}

/* The Appends keep their costs, which are now a little too high. */
static void
replace_leaves(PlannerInfo *root, List *paths)
{
    ListCell *cell;

    check_stack_depth();
    foreach(cell, paths)
    {
        Path *path = lfirst(cell);

        if (gs_appended_paths(path))
            replace_leaves(root, gs_appended_paths(path));
        else if (IS_OTHER_REL(path->parent))
            lfirst(cell) = replacement_for(root, path);
    }
}

void
gs_replace_chunk_scans(PlannerInfo *root, RelOptInfo *rel)
{
    if (!rel->baserestrictinfo || !gs_may_scan_hypertable(root, rel))
        return;

    /* Before TimescaleDB has found its chunks, a hypertable looks like any other table. */
    gs_forget_notes(root, rel);
    replace_leaves(root, rel->pathlist);
    replace_leaves(root, rel->partial_pathlist);
}

/* A path that is already in the query's order needs no sort, and so can stop at the LIMIT. */
static Cost
expected_cost(const PlannerInfo *root, const Path *path)
{
    double fraction =
        root->tuple_fraction < 1 ? root->tuple_fraction : root->tuple_fraction / Max(path->rows, 1);

    if (fraction <= 0 || fraction >= 1 ||
        !pathkeys_contained_in(root->sort_pathkeys, path->pathkeys))
        return path->total_cost;
    return path->startup_cost + fraction * (path->total_cost - path->startup_cost);
}

static Path *
cheapest_of(const PlannerInfo *root, List *paths)
{
    Path *best = NULL;
    ListCell *cell;

    foreach(cell, paths)
        if (!best || expected_cost(root, lfirst(cell)) < expected_cost(root, best))
            best = lfirst(cell);
    return best;
}

List *
gs_choose_aggregation(PlannerInfo *root, List *stock, List *ours)
{
    Path *best = cheapest_of(root, list_concat_copy(stock, ours));

    if (!list_member_ptr(ours, best))
        return stock;
    return list_make1(create_projection_path(root, best->parent, best, best->pathtarget));
}
