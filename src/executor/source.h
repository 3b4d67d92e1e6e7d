/* The two places that a node's rows can come from. */
#ifndef GS_SOURCE_H
#define GS_SOURCE_H

#include "access/relscan.h"

#include "executor/batch.h"

/* Sets the node's scan slot up for its table, so call it before initialising any expression. */
extern GsSource *gs_table_source_create(ScanState *node, List *leading_quals);

/* Makes the source one of several that divide the table among them. */
extern void gs_table_source_share(GsSource *source, ParallelTableScanDesc shared);

/* "needs_rows" is false if only a row in doubt is ever fetched. */
extern GsSource *gs_child_source_create(PlanState *node, int eflags, bool needs_rows);

#endif
