/*
 * TimescaleDB's hooks run before ours or after them, by which library was loaded first.  All of
 * this has to hold in either order.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"

#include "planner/foreign.h"
#include "planner/hypertable.h"
#include "planner/scan/batch_path.h"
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

/* The batch node gives the same rows in the same order, so the Appends above it stay valid. */
static void
stream_columnar_scans(PlannerInfo *root, List *paths)
{
    ListCell *cell;

    check_stack_depth();
    foreach(cell, paths)
    {
        Path *path = lfirst(cell);
        Path *batch = gs_is_columnar_scan(path)
                          ? gs_batch_path(root, path, &(GsGoal){path->pathtarget}, true)
                          : NULL;

        if (batch)
            lfirst(cell) = batch;
        else
            stream_columnar_scans(root, gs_appended_paths(path));
    }
}

void
gs_stream_compressed_chunks(PlannerInfo *root, RelOptInfo *rel)
{
    if (!rel->baserestrictinfo || !gs_may_scan_hypertable(root, rel))
        return;
    stream_columnar_scans(root, rel->pathlist);
    stream_columnar_scans(root, rel->partial_pathlist);
}

/* One that has the query's order may stop at its limit. */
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
