/* Brings an aggregate's terms, and its counting, down into the batch nodes that feed it. */
#ifndef GS_AGGREGATE_H
#define GS_AGGREGATE_H

#include "planner/planning.h"

/*
 * If a batch node would feed the aggregate, has its input compute the arguments and filters that
 * hold terms, and no column that it does not need.  "demand" is the aggregate's on its input.
 */
extern void gs_push_down_arguments(GsPlanning *planning, Agg *agg, GsDemand demand);

/* If the aggregate only counts rows, has the batch nodes below it merge rows that are alike. */
extern void gs_push_down_counting(Agg *agg);

#endif
