/* Offers to have a panel find the first rows of ORDER BY ... LIMIT on one table. */
#ifndef GS_PANEL_TOP_PATH_H
#define GS_PANEL_TOP_PATH_H

#include "nodes/pathnodes.h"

/* Takes the arguments of create_upper_paths_hook, for UPPERREL_ORDERED. */
extern void gs_add_top_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output);

#endif
