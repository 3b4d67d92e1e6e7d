/* Offers aggregations whose input computes their terms in batches, or does their counting. */
#ifndef GS_AGGREGATE_PATHS_H
#define GS_AGGREGATE_PATHS_H

#include "nodes/pathnodes.h"

/*
 * Takes the arguments of create_upper_paths_hook, for UPPERREL_GROUP_AGG.  "is_settled" says that a
 * panel is sure to win (gs_add_group_paths), so no path is added, and only EXPLAIN's notes are
 * taken.
 */
extern void gs_add_aggregate_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output,
                                   GroupPathExtraData *extra, bool is_settled);

#endif
