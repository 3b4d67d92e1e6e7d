/*
 * The paths that a batch node can stand on.  It takes over those of a path's quals that come from
 * the first term on, and the path keeps the others.  A sequential scan of a heap is not kept at
 * all: the node reads the table itself.
 *
 * Only the kinds of path that are listed in source.c give up quals.  Of one that another extension
 * made, other than TimescaleDB's scan of a compressed chunk, the node uses nothing but the rows.
 */
#ifndef GS_SCAN_SOURCE_H
#define GS_SCAN_SOURCE_H

#include "expression/eligibility.h"

typedef enum GsSourceKind
{
    GS_SOURCE_TABLE,
    GS_SOURCE_SCAN,   /* any other scan of one relation */
    GS_SOURCE_JOIN,   /* a stock join */
    GS_SOURCE_OPAQUE, /* a path that keeps all of its quals, such as an Append */
    GS_SOURCE_INDEX   /* a gpustr index, which has no path */
} GsSourceKind;

typedef struct GsPathSource
{
    GsSourceKind kind;
    Path *path;
    List *movable;  /* the RestrictInfos that a batch node could evaluate instead, in order */
    List *may_stay; /* the clauses of those that the path may not give up after all */
} GsPathSource;

/* False if a batch node cannot stand on this path. */
extern bool gs_describe_source(PlannerInfo *root, Path *path, GsPathSource *source);

/* For GsSite.source_hazard, with a GsPathSource as the site's source. */
extern GsHazard gs_path_source_hazard(const GsSite *site, List *later_quals);

/*
 * Whether the relation passes up the identity of rows in a partitioned or inherited table that is
 * being written.  A CustomScan cannot, since setrefs.c allows no ROWID_VAR in its list of columns.
 */
extern bool gs_has_row_identity(const RelOptInfo *rel);

#define GS_WRITES_SEVERAL_TABLES "it stands above the partitions of a table that is being written"

/* Why a batch node here would get in the way of a node above it; NULL if it would not. */
extern const char *gs_source_obstacle(const GsSite *site, const GsPathSource *source);

/* The rows that would be batched in all processes together, if the node took over these quals. */
extern double gs_rows_batched(PlannerInfo *root, const GsPathSource *source, List *later_quals);

/*
 * add_path frees a path that a new one beats, so one of the same relation has to be built on a
 * copy. Returns NULL for another extension's path, whose size is unknown.
 */
extern Path *gs_copy_source_path(const Path *path);

#endif
