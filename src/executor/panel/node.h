/*
 * The panel node, which runs a panel over a table or over all of its partitions.  As
 * GpuStrGroupScan it gives cells to a stock aggregate, as GpuStrTopScan the top N rows to a stock
 * sort, and as GpuStrFilterScan all the rows that pass.
 */
#ifndef GS_PANEL_NODE_H
#define GS_PANEL_NODE_H

#include "nodes/extensible.h"

/* By GsPanelMode. */
extern const CustomScanMethods gs_panel_methods[3];

/*
 * GpuStrResult stands above an aggregate that adds up measures.  Its custom_scan_tlist names the
 * child's columns as the query's own aggregates, for HAVING and for the rest of the plan.
 */
extern const CustomScanMethods gs_result_methods;

#endif
