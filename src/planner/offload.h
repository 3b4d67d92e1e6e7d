/* Builds the batch node that a choice calls for. */
#ifndef GS_OFFLOAD_H
#define GS_OFFLOAD_H

#include "planner/choice.h"

/* Returns the node that takes the plan's place.  Unless it reads a table, the plan is its child. */
extern Plan *gs_offload(GsPlanning *planning, Plan *plan, const GsChoice *choice);

extern bool gs_is_batch_node(const Plan *plan);

extern int gs_new_node_id(GsPlanning *planning);

#endif
