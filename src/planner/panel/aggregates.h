/*
 * Writes a query's aggregates as stock aggregates over a panel's cells.  For example
 *
 *     count(*)              becomes   coalesce(sum(count), 0)::bigint
 *     avg(x)                          sum(sum) / sum(count)
 *     max(x)                          max(max)
 *     count(DISTINCT x)               count(DISTINCT x), and x is a key of the cells
 *
 * PostgreSQL's own two-stage aggregation cannot have DISTINCT in it, and its partial states are
 * private.  An aggregate that has no such form gets each cell once for each of the cell's rows.
 */
#ifndef GS_PANEL_AGGREGATES_H
#define GS_PANEL_AGGREGATES_H

#include "nodes/primnodes.h"

typedef struct GsRewrittenAggregates
{
    List *results; /* one for each of the query's aggregates */
    List *inputs;  /* what the cells have to give for those: measures, and other expressions */
    bool repeats_cells;
    int count; /* of the Aggrefs in "results" */
} GsRewrittenAggregates;

/* False if the result of one depends on the order of the table's rows, which cells do not keep. */
extern bool gs_rewrite_aggregates(List *aggregates, GsRewrittenAggregates *result);

#endif
