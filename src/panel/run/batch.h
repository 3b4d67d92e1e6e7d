/* Gathers heap rows into images, in a runner's memory, and submits them as one piece. */
#ifndef GS_PANEL_BATCH_H
#define GS_PANEL_BATCH_H

#include "client/write_buffer.h"
#include "panel/run/scan.h"

typedef struct GsBatchColumn
{
    GsStoredType type;

    /*
     * Set if only patterns read the column.  They may need just a part of each value, and
     * gs_matcher_clip says how much.
     */
    const GsMatcher *clips;

    uint8 *states;
    int64 *numbers;

    /* For strings. */
    uint32 *starts;
    GsColumn text;
    GsWriteBuffer writes;
} GsBatchColumn;

typedef struct GsPanelBatch
{
    GsPanelRunner *runner;
    GsEngine engine;
    uint64 gathered; /* a bit for each column that has values; the others are all undecided */
    uint32 rows;
    uint32 max_rows;
    uint64 capacity;  /* of each column of strings */
    uint64 full_size; /* the batch is full once one of those has this much */
    bool is_full;
    bool is_submitted;
    int ncolumns;
    GsBatchColumn *columns; /* and then the TIDs */
    GsPlacedImage images[GS_PANEL_COLUMNS_MAX + 1];
    GsPiece piece;
} GsPanelBatch;

extern GsPanelBatch *gs_panel_batch_create(const GsPanelScan *scan);
extern void gs_panel_batch_begin(GsPanelBatch *batch, int table, GsEngine engine, uint64 gathered);

/* Takes a value for each column that is gathered.  May detoast into the current memory context. */
extern void gs_panel_batch_add(GsPanelBatch *batch, const NullableDatum *values, ItemPointer tid);

extern void gs_panel_batch_submit(GsPanelBatch *batch, const GsPanelJob *bound);

#endif
