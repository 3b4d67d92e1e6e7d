/* What a panel costs, in the planner's units. */
#ifndef GS_PANEL_COST_H
#define GS_PANEL_COST_H

#include "planner/panel/choice.h"

/* How many workers would share the choice's tables; 0 if it should not run in parallel. */
extern int gs_panel_workers(const GsPanelChoice *choice);

/* Sets the rows and costs of a path that has its workers and target. */
extern void gs_cost_panel(PlannerInfo *root, GsPanelChoice *choice, Path *path);

/*
 * Leaves the partial path only as many workers as would repay their start, and returns whether any
 * would.  Both paths must have been costed, and the serial one's cost may be lowered.
 */
extern bool gs_trim_workers(const GsPanelChoice *choice, Path *serial, Path *partial);

/* Under gpustr.force, makes a path that is built on a panel cheaper than any that is not. */
extern void gs_favor_panel(const GsPanelChoice *choice, Path *path);

#endif
