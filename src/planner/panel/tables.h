/*
 * The tables that one panel node reads: a table, or all of its partitions or children.  A shape is
 * written in the columns of the relation that the query names, and these functions carry
 * expressions between that and its members.
 */
#ifndef GS_PANEL_TABLES_H
#define GS_PANEL_TABLES_H

#include "nodes/pathnodes.h"

/*
 * The RelOptInfos of the tables; NIL unless they are all heaps that a panel may read.  Checking the
 * relation's own paths is left to the caller, since they may have been freed.
 */
extern List *gs_panel_members(PlannerInfo *root, RelOptInfo *rel);

/* A member's gpustr indexes that this query may use. */
extern List *gs_usable_indexes(const RelOptInfo *member);

/* What an index holds, with no relabeling, in its own table's columns. */
extern List *gs_index_columns(const IndexOptInfo *index);

extern List *gs_to_member(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *member,
                          List *expressions);

/* Leaves out any expression that reads a column which only the member has. */
extern List *gs_from_member(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *member,
                            List *expressions);

/*
 * Whether a stock plan could rule out partitions or chunks as it runs, where a panel node could
 * not. The summaries of segments do that for it only among ranges, only if all members have an
 * index, and only for quals that the engines test.  "residuals" are those that they do not.
 */
extern bool gs_loses_pruning(PlannerInfo *root, RelOptInfo *rel, bool has_streamed,
                             List *residuals);

#endif
