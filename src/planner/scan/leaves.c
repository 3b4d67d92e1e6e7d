/* Takes a relation's best path apart into leaves, and appends their replacements. */
#include "postgres.h"

#include "optimizer/pathnode.h"

#include "planner/foreign.h"
#include "planner/scan/batch_path.h"
#include "planner/scan/index_path.h"
#include "planner/scan/leaves.h"

static Path *
without_projection(Path *path)
{
    return IsA(path, ProjectionPath) ? ((ProjectionPath *) path)->subpath : path;
}

/* The first path of a list is the cheapest, but it may need parameters. */
static Path *
cheapest_of(List *paths)
{
    ListCell *cell;

    foreach(cell, paths)
        if (!((Path *) lfirst(cell))->param_info)
            return without_projection(lfirst(cell));
    return NULL;
}

GsLeaves
gs_find_leaves(RelOptInfo *rel, bool is_partial)
{
    Path *best = cheapest_of(is_partial ? rel->partial_pathlist : rel->pathlist);
    GsLeaves leaves = {rel, is_partial};
    ListCell *cell;

    if (!best)
        return leaves;

    /* A Gather may have pushed out the serial Append, but its parallel one has the same members. */
    Path *below = IsA(best, GatherPath) ? without_projection(((GatherPath *) best)->subpath) : best;

    if (!IsA(below, AppendPath))
    {
        leaves.paths = list_make1(best);
        return leaves;
    }
    leaves.append = (AppendPath *) below;
    foreach(cell, leaves.append->subpaths)
    {
        Path *leaf = lfirst(cell);

        /*
         * A partly compressed TimescaleDB chunk has two leaves, one for its heap and one for its
         * compressed rows.  Its best path reads both, so using that for each would double the rows.
         */
        bool is_part = !leaf->parent->fdwroutine && gs_has_foreign_path(leaf->parent);

        if (is_part && below != best)
            return (GsLeaves){rel, is_partial};
        leaves.paths = lappend(
            leaves.paths,
            without_projection(is_partial || is_part ? leaf : leaf->parent->cheapest_total_path));
    }
    return leaves;
}

bool
gs_has_foreign_leaf(const GsLeaves *leaves)
{
    ListCell *cell;

    foreach(cell, leaves->paths)
        if (((Path *) lfirst(cell))->parent->fdwroutine)
            return true;
    return false;
}

/* A leaf of a Parallel Append has to stay partial, or not, and fit to run in a worker. */
Path *
gs_best_for_leaf(PlannerInfo *root, Path *leaf, const GsGoal *goal)
{
    List *paths = gs_index_paths(root, leaf->parent, goal, leaf->parallel_workers > 0);
    Path *best = gs_batch_path(root, leaf, goal, !goal->counts);
    ListCell *cell;

    foreach(cell, paths)
        if (!best || compare_path_costs(lfirst(cell), best, TOTAL_COST) < 0)
            best = lfirst(cell);
    return best;
}

bool
gs_retarget_leaves(PlannerInfo *root, GsLeaves *leaves, const GsGoal *goal)
{
    bool batches = false;
    ListCell *cell;

    foreach(cell, leaves->paths)
    {
        Path *leaf = lfirst(cell);
        GsGoal own = gs_goal_for_child(root, goal, leaf->parent, leaves->rel);
        Path *ours = gs_best_for_leaf(root, leaf, &own);

        batches |= ours != NULL;
        lfirst(cell) =
            ours ? ours : (Path *) create_projection_path(root, leaf->parent, leaf, own.target);
    }
    return batches;
}

Path *
gs_append_leaves(PlannerInfo *root, const GsLeaves *leaves, PathTarget *target)
{
    const AppendPath *append = leaves->append;

    if (!append)
        return linitial(leaves->paths);

    int whole = leaves->is_partial ? append->first_partial_path : list_length(leaves->paths);
    Path *path = (Path *) create_append_path(root, leaves->rel,
                                             list_truncate(list_copy(leaves->paths), whole),
                                             list_copy_tail(leaves->paths, whole), NIL, NULL,
                                             leaves->is_partial ? append->path.parallel_workers : 0,
                                             leaves->is_partial && append->path.parallel_aware, -1);

    path->pathtarget = target;
    return path;
}
