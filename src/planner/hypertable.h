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

/* Puts batch nodes above the scans of compressed chunks, in all of the hypertable's paths. */
extern void gs_stream_compressed_chunks(PlannerInfo *root, RelOptInfo *rel);

/*
 * The paths that an aggregation of a hypertable keeps.  TimescaleDB rebuilds each AggPath to
 * aggregate chunk by chunk, and then drops all other paths.  Of ours it would misread some and drop
 * the rest.  So it gets either the stock ones, or only our best, under a projection that hides it.
 */
extern List *gs_choose_aggregation(PlannerInfo *root, List *stock, List *ours);

#endif
