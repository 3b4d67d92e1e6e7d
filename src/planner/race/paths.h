/* Decides where two plans should race (executor/race.h), and with what budget. */
#ifndef GS_RACE_PATHS_H
#define GS_RACE_PATHS_H

#include "nodes/pathnodes.h"

/* For a query level with a LIMIT, or under EXISTS.  "input" has its paths before any Limit. */
extern void gs_race_final_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
                                const FinalPathExtraData *extra);

/* For the table of the query that PostgreSQL makes of a min or a max.  Does nothing for others. */
extern void gs_race_for_extreme(PlannerInfo *root, RelOptInfo *rel);

#endif
