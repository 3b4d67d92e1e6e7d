/* Fetches a panel's rows from the heap, and has PostgreSQL evaluate them. */
#ifndef GS_PANEL_READER_H
#define GS_PANEL_READER_H

#include "panel/run/scan.h"

/*
 * Whether the snapshot sees the row, and it passes the quals that the engines have not settled.  If
 * so, it is the scan tuple of the node's expression context.
 */
extern bool gs_read_row(GsPanelScan *scan, GsRowRef row);

/* The node's output for the row that was just read.  For groups that is a cell of one row. */
extern TupleTableSlot *gs_project_row(GsPanelScan *scan);

/* Gives the node's output for each row of an expression context's scan tuple. */
extern ProjectionInfo *gs_panel_projection(const GsPanelScan *scan, List *outputs);

extern void gs_close_reader(GsPanelScan *scan);

#endif
