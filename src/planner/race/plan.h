/* The path of a GpuStrRace (executor/race.h), and how it becomes a plan. */
#ifndef GS_RACE_PLAN_H
#define GS_RACE_PLAN_H

#include "nodes/pathnodes.h"

/*
 * The rows that the path's meters would count if it ran to its end; negative if it can have none.
 */
extern double gs_metered_rows(const Path *path);

/* The children give the same columns.  The caller sets the path's costs and order. */
extern Path *gs_create_race_path(RelOptInfo *rel, Path *first, Path *second, int budget,
                                 bool ends_at_first_row);

#endif
