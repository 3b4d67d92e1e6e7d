/* Offers batch nodes for a scan's or a join's own quals, and for what the query computes there. */
#ifndef GS_SCAN_PATHS_H
#define GS_SCAN_PATHS_H

#include "nodes/pathnodes.h"

extern void gs_add_scan_paths(PlannerInfo *root, RelOptInfo *rel);

/* "quals" are those of the pair of relations that has just been joined. */
extern void gs_add_paths_above_join(PlannerInfo *root, RelOptInfo *join, List *quals);

/* For a table that has had gs_add_scan_paths, and has since been given more of the stock paths. */
extern void gs_add_streamed_paths(PlannerInfo *root, RelOptInfo *rel);

/* Whole and partial paths.  Make them all first, as adding one can free the source of the next. */
extern void gs_add_paths(RelOptInfo *rel, List *paths);

#endif
