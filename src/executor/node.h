/*
 * The batch node.  As GpuStrScan it reads a table, as GpuStrIndexScan a gpustr index, and as
 * GpuStrBatch the rows of any child plan.  Only terms are computed ahead.  Everything else is
 * evaluated row by row, in the stock order.
 */
#ifndef GS_NODE_H
#define GS_NODE_H

#include "nodes/extensible.h"

extern const CustomScanMethods gs_scan_methods;
extern const CustomScanMethods gs_index_methods;
extern const CustomScanMethods gs_batch_methods;

extern void gs_register_nodes(void);

#endif
