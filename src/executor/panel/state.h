/* A panel node while it runs, for the files that make it up. */
#ifndef GS_PANEL_STATE_H
#define GS_PANEL_STATE_H

#include "nodes/extensible.h"

#include "executor/panel/spec.h"
#include "panel/run/scan.h"

/* Turns cells into the node's rows. */
typedef struct GsCellReader
{
    TupleTableSlot *fields;
    ExprState *quals;
    ProjectionInfo *projection;
    MemoryContext cell_context;
    int64 repeats; /* how many more times the last cell has to come */
} GsCellReader;

typedef struct GsPanelState
{
    CustomScanState base;
    GsPanelSpec spec;
    GsPanelScan scan;
    GsCellReader *cells; /* NULL until the first cell */
    bool is_done;
    uint64 counters[GS_PANEL_COUNTERS];
    struct GsSharedPanel *shared;
} GsPanelState;

/* parallel.c */
extern Size gs_panel_estimate_shared(CustomScanState *node, ParallelContext *parallel);
extern void gs_panel_initialize_shared(CustomScanState *node, ParallelContext *parallel,
                                       void *memory);
extern void gs_panel_reinitialize_shared(CustomScanState *node, ParallelContext *parallel,
                                         void *memory);
extern void gs_panel_attach_shared(CustomScanState *node, shm_toc *toc, void *memory);
extern void gs_panel_detach_shared(CustomScanState *node);

/* explain.c */
extern void gs_panel_explain(CustomScanState *node, List *ancestors, ExplainState *es);

#endif
