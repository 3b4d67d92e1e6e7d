/* Translates a goal for a partition, and tells whether workers can meet it. */
#include "postgres.h"

#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/tlist.h"

#include "compat.h"
#include "planner/scan/goal.h"

GsGoal
gs_goal_for_child(PlannerInfo *root, const GsGoal *goal, RelOptInfo *child, RelOptInfo *parent)
{
    GsGoal result = *goal;

    Assert(!goal->joined);
    if (child == parent)
        return result;

    List *translated = (List *) gs_translate_to_child(
        root, (Node *) list_make3(goal->target->exprs, goal->outputs, goal->counted), child,
        parent);

    result.target = copy_pathtarget(goal->target);
    result.target->exprs = linitial(translated);
    result.outputs = lsecond(translated);
    result.counted = lthird(translated);
    return result;
}

bool
gs_goal_is_parallel_safe(PlannerInfo *root, const GsGoal *goal)
{
    return is_parallel_safe(root, (Node *) list_make2(goal->target->exprs, goal->joined));
}
