/* Adds the paths for batch nodes to a scan or a join. */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "compat.h"
#include "planner/notes.h"
#include "planner/scan/batch_path.h"
#include "planner/scan/bitmap_path.h"
#include "planner/scan/choice.h"
#include "planner/scan/index_path.h"
#include "planner/scan/leaves.h"
#include "planner/scan/paths.h"
#include "planner/scan/payoff.h"
#include "settings.h"

/* PostgreSQL hands the query's target list down to partitions, but not to other children. */
static bool
gets_projection(PlannerInfo *root, RelOptInfo *rel)
{
    RelOptInfo *named = gs_named_rel(root, rel);

    return gs_is_topmost(root, rel) && (named == rel || IS_PARTITIONED_REL(named));
}

/* The goal of a path that takes the place of one of the relation's own. */
static GsGoal
goal_of(PlannerInfo *root, RelOptInfo *rel)
{
    GsGoal goal = {rel->reltarget, .are_foreseen = true};

    if (gets_projection(root, rel))
        goal.outputs = gs_foresee_outputs(root);
    if (goal.outputs && IS_OTHER_REL(rel))
        goal.outputs = (List *) gs_translate_to_child(root, (Node *) goal.outputs, rel,
                                                      gs_named_rel(root, rel));
    return goal;
}

/*
 * For where PostgreSQL will compute the outputs in a Result above our node: above an Append, or for
 * a one-time filter.  The node then gives them as extra columns.  A Result reads an expression from
 * its child if it finds it there.
 */
static void
add_outputs_to_target(PlannerInfo *root, GsGoal *goal)
{
    List *outputs = goal->outputs;
    ListCell *cell;

    goal->outputs = NIL;
    foreach(cell, root->parse->hasTargetSRFs ? NIL : outputs)
        if (!contain_volatile_functions(lfirst(cell)) && !contain_subplans(lfirst(cell)) &&
            is_parallel_safe(root, lfirst(cell)))
            goal->outputs = lappend(goal->outputs, lfirst(cell));
    if (!goal->outputs)
        return;
    goal->target = copy_pathtarget(goal->target);
    add_new_columns_to_pathtarget(goal->target, goal->outputs);
}

/*
 * A partial path must not be credited with outputs that only the leader will compute.  Those that
 * add_outputs_to_target made extra columns are parallel safe, and the workers always compute them.
 */
static GsGoal
goal_of_workers(PlannerInfo *root, const RelOptInfo *rel, GsGoal goal)
{
    bool has_extra_columns = goal.target != rel->reltarget;

    if (goal.outputs && !has_extra_columns && !gs_workers_compute_outputs(root))
        goal.outputs = NIL;
    return goal;
}

void
gs_add_paths(RelOptInfo *rel, List *paths)
{
    ListCell *cell;

    foreach(cell, paths)
        (((Path *) lfirst(cell))->parallel_workers > 0 ? add_partial_path : add_path)(rel,
                                                                                      lfirst(cell));
}

/* The note on a term is for the cheapest path, which comes first. */
static List *
batch_paths(PlannerInfo *root, RelOptInfo *rel, const GsGoal *goal)
{
    List *sources = list_concat_copy(rel->pathlist, rel->partial_pathlist);
    GsGoal partial = goal_of_workers(root, rel, *goal);
    List *paths = NIL;
    ListCell *cell;

    foreach(cell, sources)
    {
        /* Partitions that are joined one by one get their own nodes. */
        if (gs_choice_of_path(lfirst(cell)) || IsA(lfirst(cell), AppendPath) ||
            IsA(lfirst(cell), MergeAppendPath))
            continue;

        Path *source = gs_copy_source_path(lfirst(cell));

        if (!source)
        {
            gs_note_terms(root, rel, goal->outputs, GS_NODE_EVALUATES_IT);
            continue;
        }

        Path *path = gs_batch_path(root, source, source->parallel_workers > 0 ? &partial : goal,
                                   foreach_current_index(cell) == 0);

        if (path)
            paths = lappend(paths, path);
    }
    return paths;
}

/* For an inheritance tree or a UNION ALL, whose children have had their quals seen to already. */
static List *
append_paths(PlannerInfo *root, RelOptInfo *rel, const GsGoal *goal)
{
    List *paths = NIL;

    for (int is_partial = 0; is_partial <= 1 && goal->outputs; is_partial++)
    {
        GsLeaves leaves = gs_find_leaves(rel, is_partial);

        /* A foreign table that is written directly has no row to compute anything from. */
        if (leaves.append &&
            (root->parse->commandType == CMD_SELECT || !gs_has_foreign_leaf(&leaves)) &&
            gs_retarget_leaves(root, &leaves, goal))
            paths = lappend(paths, gs_append_leaves(root, &leaves, goal->target));
    }
    return paths;
}

static bool
has_terms(List *quals, const GsGoal *goal)
{
    ListCell *cell;

    foreach(cell, quals)
        if (gs_contains_term((Node *) lfirst_node(RestrictInfo, cell)->clause))
            return true;
    return goal->outputs != NIL;
}

/* Of thousands of partitions most may be all but empty, and are quickly told from the others. */
static bool
needs_no_paths(PlannerInfo *root, const RelOptInfo *rel)
{
    return IS_OTHER_REL(rel) && !gs_force && !gs_has_own_index(rel) && rel->pathlist &&
           !gs_is_taking_notes(root) &&
           gs_is_tiny(((Path *) llast(rel->pathlist))->total_cost, gs_table_of(root, rel));
}

/* The children of an Append must all give the same columns. */
static void
place_outputs(PlannerInfo *root, const RelOptInfo *rel, GsGoal *goal, bool has_children)
{
    if (IS_OTHER_REL(rel) && root->hasPseudoConstantQuals)
        goal->outputs = NIL;
    else if (has_children || root->hasPseudoConstantQuals)
        add_outputs_to_target(root, goal);
}

void
gs_add_scan_paths(PlannerInfo *root, RelOptInfo *rel)
{
    bool has_children = planner_rt_fetch(rel->relid, root)->inh;

    if (IS_DUMMY_REL(rel) || (has_children && (IS_OTHER_REL(rel) || IS_PARTITIONED_REL(rel))) ||
        needs_no_paths(root, rel))
        return;

    GsGoal goal = goal_of(root, rel);

    if (!has_terms(rel->baserestrictinfo, &goal))
        return;
    place_outputs(root, rel, &goal, has_children);
    if (has_children)
        gs_add_paths(rel, append_paths(root, rel, &goal));
    else
    {
        GsGoal partial = goal_of_workers(root, rel, goal);
        List *paths = batch_paths(root, rel, &goal);

        paths = list_concat(paths, gs_index_paths(root, rel, &goal, false));
        paths = list_concat(paths, gs_index_paths(root, rel, &partial, true));
        gs_add_paths(rel, list_concat(paths, gs_bitmap_paths(root, rel)));
    }
}

void
gs_add_streamed_paths(PlannerInfo *root, RelOptInfo *rel)
{
    GsGoal goal = goal_of(root, rel);

    place_outputs(root, rel, &goal, false);
    gs_add_paths(rel, batch_paths(root, rel, &goal));
}

void
gs_add_paths_above_join(PlannerInfo *root, RelOptInfo *join, List *quals)
{
    GsGoal goal = goal_of(root, join);

    if (has_terms(quals, &goal))
        gs_add_paths(join, batch_paths(root, join, &goal));
}
