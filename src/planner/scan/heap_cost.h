/* What the costs of the nodes that read an index have in common. */
#ifndef GS_HEAP_COST_H
#define GS_HEAP_COST_H

#include "nodes/pathnodes.h"
#include "utils/relcache.h"

/* The share of a table's pages that are not all-visible. */
extern double gs_share_not_visible(Relation table, const RelOptInfo *rel);

/*
 * How many of "among" pages are expected to hold at least one of these rows, if they are scattered.
 */
extern double gs_pages_holding(double rows, double among);

/* The cost of reading this many of the table's pages, in the heap's order. */
extern Cost gs_cost_of_reading(const RelOptInfo *rel, double pages);

/* By how much the work of a parallel plan is divided, with the leader's share. */
extern double gs_count_processes(int workers);

#endif
