/*
 * The CPU engine's output for a panel.  Cells, strings and listed rows are written straight into
 * the job's buffer, and hash tables of their positions find them again.  The tables start small and
 * double, so a job pays for the cells that it makes and not for the most that it allows.
 */
#ifndef GS_CELLS_H
#define GS_CELLS_H

#include "engine/sink.h"

typedef struct GsPlaceSlot
{
    uint32_t hash;
    uint32_t place; /* 1 + a cell's number or a string's offset; 0 if the slot is free */
} GsPlaceSlot;

typedef struct GsPlaceTable
{
    GsPlaceSlot *slots;
    uint64_t nslots; /* a power of two */
    uint64_t count;
    uint64_t limit;
} GsPlaceTable;

typedef struct GsCollector
{
    const GsPanel *panel;
    GsPanelJob job;
    uint8_t *buffer;
    GsPanelTotals totals;
    GsPlaceTable cells;
    GsPlaceTable strings;
} GsCollector;

/* The memory for the tables. */
GS_EXTERN uint64_t gs_collector_tables_size(const GsPanel *panel, const GsPanelJob *job);

GS_EXTERN GsCollector gs_collector_begin(const GsPanel *panel, const GsPanelJob *job, void *buffer,
                                         void *tables);

/* The key of a string.  If there is no room for it, this notes the overflow and gives any key. */
GS_EXTERN uint32_t gs_collect_string(GsCollector *collector, GsString string);

/*
 * Finds or adds the cell with this "head": a word with a bit for each NULL key, and then the keys.
 * If there is no room for another cell, this notes the overflow and returns NULL.
 */
GS_EXTERN int64_t *gs_collect_cell(GsCollector *collector, const int64_t *head);

GS_EXTERN void gs_collect_row(GsCollector *collector, GsListedRow row, const int64_t *keys);

#endif
