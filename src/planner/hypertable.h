/* What gpustr has to do differently on a TimescaleDB hypertable. */
#ifndef GS_HYPERTABLE_H
#define GS_HYPERTABLE_H

#include "nodes/pathnodes.h"

/* True of every hypertable, and of other inherited tables in a database that has them. */
extern bool gs_may_scan_hypertable(PlannerInfo *root, const RelOptInfo *rel);

/*
 * Whether this query level updates or deletes rows of a hypertable, and so has to be left alone.
 * TimescaleDB reads the quals of the stock scans and joins to find the compressed rows that are
 * affected, and deletes some on the strength of those alone.
 */
extern bool gs_may_write_hypertable(PlannerInfo *root);

/*
 * Whether the relation may be a chunk that is joined, and so must get no scan paths of ours yet. If
 * it is partly compressed, TimescaleDB has to add the join's parameters to its cheapest path, and
 * raises an error if that is a CustomPath.
 */
extern bool gs_must_defer_paths(PlannerInfo *root, const RelOptInfo *rel);

/*
 * Once the chunks' paths are final, puts ours into all of the hypertable's: above the scans of
 * compressed chunks, and in place of the scans of those chunks that were deferred.
 */
extern void gs_replace_chunk_scans(PlannerInfo *root, RelOptInfo *rel);

/*
 * The paths that an aggregation of a hypertable keeps.  TimescaleDB rebuilds each AggPath to
 * aggregate chunk by chunk, and then drops all other paths.  Of ours it would misread some and drop
 * the rest.  So it gets either the stock ones, or only our best, under a projection that hides it.
 */
extern List *gs_choose_aggregation(PlannerInfo *root, List *stock, List *ours);

#endif
