/* Turns a nested loop against a table of patterns into a GpuStrJoin. */
#ifndef GS_RULE_JOIN_H
#define GS_RULE_JOIN_H

#include "nodes/pathnodes.h"

#include "planner/planning.h"

/* Returns the node that takes the loop's place, and sets the demands on its children; or NULL. */
extern Plan *gs_replace_loop(GsPlanning *planning, NestLoop *loop, GsDemand demand,
                             GsDemand *on_outer, GsDemand *on_inner);

extern bool gs_is_rule_join(const Plan *plan);

/* Offers nested loops at the cost that they will have once they are replaced. */
extern void gs_add_rule_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *text,
                                   RelOptInfo *rules, JoinType type, JoinPathExtraData *extra);

#endif
