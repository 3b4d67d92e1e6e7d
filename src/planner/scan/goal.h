/* What a caller wants of a path for a batch node, whichever source the rows then come from. */
#ifndef GS_GOAL_H
#define GS_GOAL_H

#include "planner/demand.h"

typedef struct GsGoal
{
    PathTarget *target; /* what the path gives */

    /*
     * The expressions that the node will evaluate for each row that passes.  They are the target's,
     * unless "are_foreseen": PostgreSQL will then add them, and their cost, with a projection.
     */
    List *outputs;
    bool are_foreseen;

    /* For the text side of a rule join: the value to match, and the share of rows that it keeps. */
    Expr *joined;
    bool drops_unmatched;
    double joined_selectivity;

    /* For a node that counts: see GsSpec.counted, and the rows that it is expected to give. */
    bool counts;
    List *counted;
    double groups;

    /*
     * Set if the goal adds no terms to those of the quals, and reads the rows no further.  The
     * terms that were chosen for the quals alone can then be used again, which saves planning time.
     */
    bool keeps_choice;

    const GsDemand *demand; /* NULL if the path's rows go to the rest of the query as they are */
} GsGoal;

/* The same goal in the columns of a partition of "parent", at any depth. */
extern GsGoal gs_goal_for_child(PlannerInfo *root, const GsGoal *goal, RelOptInfo *child,
                                RelOptInfo *parent);

/* Whether a path that meets the goal can run in a parallel worker, if its source can. */
extern bool gs_goal_is_parallel_safe(PlannerInfo *root, const GsGoal *goal);

#endif
