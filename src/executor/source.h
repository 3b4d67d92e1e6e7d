/* The places that a batch node's rows can come from. */
#ifndef GS_SOURCE_H
#define GS_SOURCE_H

#include "executor/batch.h"

extern GsSource *gs_table_source_create(ScanState *node, List *leading_quals);

/* "filter" has the quals that may be put to an entry before its row is known to be visible. */
extern GsSource *gs_index_source_create(ScanState *node, Oid index, int column, List *filter);

/* "needs_rows" is false if only a row that needs a recheck is ever fetched. */
extern GsSource *gs_child_source_create(CustomScanState *node, int eflags, bool needs_rows);

#endif
