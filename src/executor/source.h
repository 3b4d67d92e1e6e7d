/* The places that a node's rows can come from. */
#ifndef GS_SOURCE_H
#define GS_SOURCE_H

#include "executor/batch.h"

/* These set the node's scan slot up for its table, so call them before initialising any expression.
 */
extern GsSource *gs_table_source_create(ScanState *node, List *leading_quals);
extern GsSource *gs_index_source_create(ScanState *node, const GsSpec *spec);

/* "needs_rows" is false if only a row in doubt is ever fetched. */
extern GsSource *gs_child_source_create(PlanState *node, int eflags, bool needs_rows);

#endif
