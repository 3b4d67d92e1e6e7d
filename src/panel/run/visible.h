/* Asks the heap which of a job's listed rows the query's snapshot sees. */
#ifndef GS_PANEL_VISIBLE_H
#define GS_PANEL_VISIBLE_H

#include "panel/run/scan.h"

/*
 * Moves the visible rows to the front, in the order of their pieces, and returns how many they are.
 * "scratch" has room for as many rows.
 */
extern uint64 gs_keep_visible(const GsPanelScan *scan, const GsPiece *pieces, GsListedRow *rows,
                              uint64 count, GsListedRow *scratch);

#endif
