/*
 * Fills in the CustomScan for a path that has won.  This runs within PlanCustomPath, before
 * PostgreSQL numbers the plan's columns, so the expressions are still the planner's own.
 */
#ifndef GS_SCAN_PLAN_H
#define GS_SCAN_PLAN_H

#include "executor/spec.h"
#include "planner/scan/source.h"

/* For these two, the scan has its target list, and as its quals the ones that do not lead. */
extern void gs_plan_on_table(CustomScan *scan, GsSpec *spec, const RelOptInfo *rel, List *leading);
extern void gs_plan_above_child(CustomScan *scan, GsSpec *spec, const RelOptInfo *rel,
                                GsSourceKind kind, Plan *child);

/* Ends custom_scan_tlist with the partial aggregates of the target, which the node computes. */
extern void gs_list_counts(CustomScan *scan, const PathTarget *target);

/* Whether both are Vars or placeholders, and the same one, whichever outer joins can null them. */
extern bool gs_is_same_column(const Node *a, const Node *b);

/*
 * A copy of the expression whose columns are written as they are in this target list.  From version
 * 16 on, a Var lists the outer joins that can null it, and must agree with the one that it reads.
 */
extern void *gs_use_columns(void *expression, List *tlist);

#endif
