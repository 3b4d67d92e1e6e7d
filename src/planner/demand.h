/*
 * What the rest of a query will do with the rows of a scan or a join.  Paths are built from the
 * bottom up, so this is foreseen from the query itself, and must hold for every plan of it.
 */
#ifndef GS_DEMAND_H
#define GS_DEMAND_H

#include "nodes/pathnodes.h"

typedef struct GsDemand
{
    bool is_drained;  /* a certainty: once it is asked for a row, it is asked for them all */
    bool expects_all; /* a guess at the same */
    double fraction;  /* a guess at the share of the rows that will be read */
} GsDemand;

/* For a path that gives its rows in the order of "pathkeys", which is NIL for no order. */
extern GsDemand gs_demand_on(PlannerInfo *root, const RelOptInfo *rel, List *pathkeys);

/* Whether the query itself may leave rows of its topmost scan or join unread, as with a LIMIT. */
extern bool gs_query_may_stop(const PlannerInfo *root, List *pathkeys);

/* Whether no join lies above the relation.  That holds for each partition of such a table too. */
extern bool gs_is_topmost(const PlannerInfo *root, const RelOptInfo *rel);

/* The relation that the query names, of which this one may be a partition. */
extern RelOptInfo *gs_named_rel(PlannerInfo *root, RelOptInfo *rel);

/* InvalidOid for a join, or for a relation that is no table. */
extern Oid gs_table_of(const PlannerInfo *root, const RelOptInfo *rel);

/*
 * The expressions with terms that PostgreSQL will ask the topmost scan or join to compute, in the
 * columns of the relations that the query names.
 */
extern List *gs_foresee_outputs(PlannerInfo *root);

/*
 * Whether PostgreSQL will have parallel workers compute those expressions.  If any output of the
 * scan is not parallel safe, the leader computes all of them above the Gather instead.
 */
extern bool gs_workers_compute_outputs(PlannerInfo *root);

/*
 * Whether this is the query that planagg.c makes of a min or a max:
 * "SELECT x FROM t WHERE x IS NOT NULL AND ... ORDER BY x LIMIT 1".
 */
extern bool gs_is_query_for_extreme(const PlannerInfo *root);

#endif
