/*
 * Makes a node compute new columns from its own.  "columns" is a target list whose OUTER_VARs are
 * the node's present columns.
 */
#ifndef GS_PROJECTION_H
#define GS_PROJECTION_H

#include "planner/planning.h"

/* Returns the node, or a Result above it.  With "last_is_needed", rows where that is NULL may go.
 */
extern Plan *gs_project(GsPlanning *planning, Plan *plan, List *columns, bool last_is_needed);

/* Whether any batch node would come of that.  Changes nothing. */
extern bool gs_would_batch(GsPlanning *planning, Plan *plan, List *columns, GsDemand demand);

/* The children of an Append that may be changed one by one; else NIL. */
extern List *gs_branches(const Plan *plan);

#endif
