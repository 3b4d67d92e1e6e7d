/* Offers to have a panel do the grouping and aggregating of a query on one table. */
#ifndef GS_PANEL_GROUP_PATH_H
#define GS_PANEL_GROUP_PATH_H

#include "nodes/pathnodes.h"

/*
 * Takes the arguments of create_upper_paths_hook, for UPPERREL_GROUP_AGG.  Returns whether a panel
 * is so far ahead that no aggregate over batch nodes is worth planning.
 */
extern bool gs_add_group_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
                               GroupPathExtraData *extra);

#endif
