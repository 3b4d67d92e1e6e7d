/* Paths for the panel node. */
#ifndef GS_PANEL_SCAN_PATH_H
#define GS_PANEL_SCAN_PATH_H

#include "planner/panel/choice.h"

/* The path for one process, and if it is allowed, one for several under a Gather. */
extern List *gs_panel_paths(PlannerInfo *root, GsPanelChoice *choice, PathTarget *target);

/* Offers to find a table's rows by several columns of an index. */
extern void gs_add_filter_paths(PlannerInfo *root, RelOptInfo *rel);

/* NULL unless the path is one for a panel. */
extern const GsPanelChoice *gs_panel_choice_of_path(const Path *path);

#endif
