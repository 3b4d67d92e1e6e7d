/* Paths for GpuStrIndexScan, which has a gpustr index answer the terms on its key. */
#ifndef GS_INDEX_PATH_H
#define GS_INDEX_PATH_H

#include "planner/scan/goal.h"

extern bool gs_is_own_index_info(const IndexOptInfo *index);

/* A path for each index of the relation that helps with the goal.  They have no order. */
extern List *gs_index_paths(PlannerInfo *root, RelOptInfo *rel, const GsGoal *goal,
                            bool is_partial);

extern bool gs_has_own_index(const RelOptInfo *rel);

#endif
