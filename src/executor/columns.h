/*
 * The expressions of a CustomScan with a custom_scan_tlist read the columns of that list, as if
 * the node had put them together in one slot.  Ours do not build such a slot.  They rewrite the
 * expressions once, to read each column where it already is.
 */
#ifndef GS_COLUMNS_H
#define GS_COLUMNS_H

#include "nodes/execnodes.h"

/* A copy of the expression, with each INDEX_VAR replaced by that member of "columns", if any. */
extern void *gs_resolve_columns(void *expression, List *columns);

/* Vars for all the columns of a child, in the slot that "varno" names. */
extern List *gs_child_columns(const Plan *child, int varno);

/*
 * Appends the partial count aggregates to "columns".  Each is the row's weight, which "weight"
 * reads, if its condition in "counted" holds, and otherwise 0.
 */
extern List *gs_add_count_columns(List *columns, List *counted, Expr *weight);

/* Expressions of the node may then be evaluated on any kind of scan, outer and inner slot. */
extern void gs_accept_any_slots(PlanState *node);

/* Passes the node's changed parameters on to a child in custom_ps, and has it start over. */
extern void gs_rescan_child(const PlanState *node, PlanState *child);

/*
 * ExecScan for a node that reads no table.  While EvalPlanQual tests a changed row again, ExecScan
 * takes such a node for a pushed-down join, and may never ask it for rows.
 */
extern TupleTableSlot *gs_scan_child(ScanState *node, TupleTableSlot *(*next_row)(ScanState *) );

#endif
